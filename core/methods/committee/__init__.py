"""A committee of several methods, and the settings of the automatic method."""
