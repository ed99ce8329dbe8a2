"""The tables, a module for each subject. All are loaded together, as their foreign keys name each other."""

from infra.tables import accounts, coders, datasets, jobs, readers, review

__all__ = ["accounts", "coders", "datasets", "jobs", "readers", "review"]
