"""The Result tab: saving the map, naming clusters, and checking accuracy and areas."""
