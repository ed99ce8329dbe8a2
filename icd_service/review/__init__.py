"""The review loop: what needs a person, what they decide, and where their decisions go."""
