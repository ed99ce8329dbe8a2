"""The default model: finds the words that name a code, then ranks what it found.

terminology/  the wordings of each code, as an inverted index
retrieval/    candidate sources: which entries a passage may name, and where
features/     a named column for everything that is known of a candidate
ranking/      scores for matches, rerankers for codes, and the ranked result
training/     learns all of these from labelled passages, out of fold
"""
