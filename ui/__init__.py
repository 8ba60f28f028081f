"""The dock: its state, its panels, its map tools and its live layers."""

PROJECT_ENTRY = ("terraglass", "workbench")  # the scope and key of the dock's state in a project
