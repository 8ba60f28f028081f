"""The panels of the dock, each a view of the workbench."""
