"""`seq2seq`: an encoder-decoder from subwords to a sequence of codes, for large histories."""
