"""Candidate sources: which entries of the index a passage may name, and with which words.

An entry is found in another order, through a typo, and through a substitute:

>>> from icd_model.models.evidence import example
>>> found = example.proposal("Renal failure, acutte").candidates
>>> [example.learned().entries[entry] for entry in found.entry]
['Acute kidney failure, unspecified']
"""
