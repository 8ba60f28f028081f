"""Pictures of a model's maps and of its inputs, computed for the pixels of a view."""
