"""From described candidates to ranked codes: each match alone, then each code among the others.

Both codes match in full, and the longer name takes the word from the shorter:

>>> from icd_model.models.evidence import example
>>> from icd_model.models.evidence.ranking.ranker import make_ranker
>>> _, query, found, _ = example.proposal("Whooping cough")
>>> scored = make_ranker(None, example.learned().proposer.tables.catalogue).rank(query, found)
>>> codes = [example.learned().codes[code] for code in scored.matches.code[scored.leader]]
>>> dict(zip(codes, (scored.logit > 0).tolist()))
{'A37': True, 'R05': False}
"""
