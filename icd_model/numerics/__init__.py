"""Arrays and compiled loops."""
