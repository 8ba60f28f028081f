"""Samples from areas and rasters, their groups and folds, and vector files."""
