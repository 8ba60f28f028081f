"""The map tools."""
