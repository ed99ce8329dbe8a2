"""Readers of code tables and term dictionaries."""
