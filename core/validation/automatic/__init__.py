"""The automatic method: more inputs, a committee, smoothing, and one network that copies it."""
