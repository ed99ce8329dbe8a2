"""Languages, words and their offsets."""
