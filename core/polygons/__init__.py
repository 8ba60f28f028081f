"""Results as polygons: answers for fields and zones, and the outlines of a map's patches."""
