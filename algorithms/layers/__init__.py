"""The one place where QGIS layers become core objects, and results become layers."""
