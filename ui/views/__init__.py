"""The dock's two pictures of a model, and the sample project."""
