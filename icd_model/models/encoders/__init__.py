"""Encoders give a short text a vector, so that texts which mean the same lie close though no word is shared.

protocol.py     what an encoder does
ngrams.py       a bag of character n-grams, trained from nothing
pretrained.py   any Hugging Face encoder
contrastive.py  teaches one which wordings share a code
search.py       finds the nearest of many vectors
"""
