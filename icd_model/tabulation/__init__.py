"""Deaths counted by their underlying cause, and two runs compared."""
