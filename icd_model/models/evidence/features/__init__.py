"""The named columns that describe a candidate to the ranker.

>>> from icd_model.models.evidence import example
>>> [row] = example.proposal("No kidney failure").candidates.features.tolist()
>>> named = dict(zip(example.learned().proposer.columns, row))
>>> named["match.missing_stems"], named["match.in_order"], named["match.negated"]
(1.0, 1.0, 1.0)
"""
