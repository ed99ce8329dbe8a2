"""Readers of clinical reports and their labels."""
