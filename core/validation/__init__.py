"""Training and validation: cross-validation, search, comparison and importance."""
