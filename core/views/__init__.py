"""What the dock's live views show: maps for the pixels of a canvas, and learning curves."""
