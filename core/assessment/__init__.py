"""How good a classification is."""
