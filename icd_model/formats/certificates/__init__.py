"""Readers of death certificates."""
