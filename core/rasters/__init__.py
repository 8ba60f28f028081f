"""Rasters in and out: grids, the aligned stack, and GeoTIFF results."""
