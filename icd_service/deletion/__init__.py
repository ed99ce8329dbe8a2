"""Deleting jobs, datasets, coders and versions, and documents that have been kept long enough."""
