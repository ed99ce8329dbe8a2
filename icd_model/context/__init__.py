"""Whether a mention is affirmed, negated, uncertain or about a relative."""
