"""The Data tab: scenes, rasters and derived inputs."""
