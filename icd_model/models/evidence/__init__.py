"""The default model: finds the words that name a code, then ranks what it found."""
