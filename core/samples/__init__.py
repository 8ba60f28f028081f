"""Labelled cells, and where they come from."""
