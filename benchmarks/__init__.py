"""Accuracy, speed and memory measurements."""
