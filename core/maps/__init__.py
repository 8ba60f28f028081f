"""Applying a model to a stack: the evaluation path and the products that it maps."""
