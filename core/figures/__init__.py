"""The network drawn as maps: what it shows, where each part goes, and its animation."""
