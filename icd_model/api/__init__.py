"""The library's public functions. The commands `train`, `predict` and `score` only call these."""
