"""Training with honest figures: cross-validation, search, comparison and importance."""
