"""Turning dated, cloudy rasters into a regular stack without gaps."""
