"""Datasets: storing documents, and forgetting one."""
