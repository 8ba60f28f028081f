"""A made-up stretch of coast, to try the plugin on without any data."""
