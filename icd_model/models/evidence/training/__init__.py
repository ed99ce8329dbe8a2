"""Learns the index, the counts and the ranker from labelled passages.

These labels have no spans, so the words that go with each code are mined, and become its terms:

>>> from icd_model.models.evidence import example
>>> from icd_model.records.documents import Document, Label
>>> from icd_model.models.evidence.settings import EvidenceSettings
>>> from icd_model.models.evidence.training.fit import fit_model
>>> from icd_model.models.protocol import TrainingData
>>> cases = [("pertussis", "A37"), ("AKI", "N17")] * 5
>>> train = [Document(str(n), f"Bed {n}: {x}.", labels=(Label(code),)) for n, (x, code) in enumerate(cases)]
>>> data = TrainingData(example.TABLE, "en", list(example.TABLE.descriptions), train)
>>> sorted(fit_model(data, EvidenceSettings(everyday=False))[0].entries[3:])
['AKI', 'pertussis']
"""
