"""The trained model: fitting it, its file, and matching it to rasters."""
