"""What training does with a language model: tries it, measures it on labels, or learns from it."""
