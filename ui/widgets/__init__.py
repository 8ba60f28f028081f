"""The widgets and the painting that several tabs share."""
