"""What the dock knows and does, apart from any widget."""
