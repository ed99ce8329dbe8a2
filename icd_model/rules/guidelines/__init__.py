"""From what a report mentions to the code set that a coder would give it, each step with its reason."""
