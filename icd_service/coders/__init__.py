"""Coders: their set-up, their training data, and which version is live."""
