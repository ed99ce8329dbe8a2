"""Datasets: storing documents, watching for more, and forgetting one."""
