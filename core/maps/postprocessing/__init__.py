"""Generalising a classified map: lumping and smoothing."""
