"""The Processing provider, and the one place where QGIS layers become core objects."""
