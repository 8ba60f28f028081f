"""The Draw tab: the tools that draw areas, their classes, and plots of their samples."""
