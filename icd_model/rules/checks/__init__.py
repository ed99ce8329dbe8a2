"""Explained warnings on results and on training data. None of them blocks anything."""
