"""Networks in from other programs, and map algebra out."""
