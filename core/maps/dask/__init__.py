"""Classifying on a dask.distributed cluster."""
