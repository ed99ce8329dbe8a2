"""Decides what follows from the scores: context first, then checks."""
