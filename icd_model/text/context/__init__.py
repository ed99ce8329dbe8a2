"""Which words are negated, in doubt or about a relative.

It follows ConText (Harkema et al., 2009): a cue opens a scope, and a terminating mark closes it.
"""
