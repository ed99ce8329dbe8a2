"""The wordings of each code, and the inverted index over their stems.

Entry 1 is "Acute kidney failure, unspecified". Its filler is optional, and so weighs nothing:

>>> from icd_model.models.evidence import example
>>> index, stems = example.learned().proposer.tables.entries, example.learned().vocabulary.stems
>>> [(stems[index.stem[at]], bool(index.weight[at])) for at in range(*index.starts[1:3])]
[('acut', True), ('kidney', True), ('failur', True), ('unspecifi', False)]
"""
