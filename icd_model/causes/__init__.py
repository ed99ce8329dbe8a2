"""Selects the underlying cause of a death from the codes of its certificate's lines."""
