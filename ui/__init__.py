"""The dock: its state, its panels, its map tools and its live layers."""
