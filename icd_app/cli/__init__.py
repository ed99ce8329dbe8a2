"""The icdflow command."""
