"""Trained models: how they are made, matched to rasters and evaluated."""
