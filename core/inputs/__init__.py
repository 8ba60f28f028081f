"""A model's inputs: derived bands, time series, and their encoding as features."""
