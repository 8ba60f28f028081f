"""Networks that were trained elsewhere, read as models."""
