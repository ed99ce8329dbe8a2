"""Codes and code sets."""
