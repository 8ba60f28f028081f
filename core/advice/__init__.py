"""Advice on samples: how the classes lie, which samples look wrong, and where to draw more."""
