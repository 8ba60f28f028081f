"""Layers that are computed for the view on screen, at the snapshot on show."""

LAYER_TYPE = "terraglass_live"
