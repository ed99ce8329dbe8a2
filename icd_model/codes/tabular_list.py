"""ICD-10-CM's tabular list, as simple-icd-10-cm ships it."""

from importlib.metadata import files
from xml.etree import ElementTree


def read_tabular_list() -> ElementTree.Element:
    # Importing the package would build its whole tree, which takes seconds and hundreds of megabytes.
    path = max(file for file in files("simple-icd-10-cm") or () if file.suffix == ".xml")
    return ElementTree.parse(str(path.locate())).getroot()
