"""What the tools' dialogs share, and the manual's window."""
