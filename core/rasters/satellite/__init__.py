"""Satellite products as they are downloaded: their sensors, metadata and files."""
