"""One run of a tool: reading its parameters as core objects, and writing its results."""
