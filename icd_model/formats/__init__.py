"""Readers and writers of users' files.

detect        recognises what a file or folder holds, and hands it to a reader
reports/      clinical reports and their labels
certificates/ death certificates
terminology/  code tables and term dictionaries
export/       results, to files
io/           bytes to text and to tables of cells
columns/      what a column's name means, and how its values are written

>>> from icd_model import sample
>>> from icd_model.formats.detect import read_documents
>>> first = next(read_documents(sample.certificates("fr").train))
>>> first.id, first.lines[0].text, first.labels[0].code
('fr001', 'choc septique', 'A419')
"""
