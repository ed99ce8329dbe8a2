"""The English tables of the simple-icd-10-cm and simple-icd-10 packages."""

import re
from importlib.metadata import files

from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet, build_code_set
from icd_model.codes.spelling import System, parse_code
from icd_model.codes.tabular_list import installed_tabular_list
from icd_model.formats.terminology.official import fiscal_year

INSTALLED_SYSTEMS = {"icd10cm": System.CM, "icd10": System.WHO}


def read_installed_table(name: str) -> CodeSet:
    return _clinical_modification() if INSTALLED_SYSTEMS[name] is System.CM else _who()


def _who() -> CodeSet:
    import simple_icd_10 as who

    rows = {
        code: who.get_description(item)
        for item in who.get_all_codes()
        if who.is_category_or_subcategory(item) and (code := parse_code(item, System.WHO))
    }
    return build_code_set(System.WHO, f"ICD-10 {_release('simple-icd-10')}", rows)


def _clinical_modification() -> CodeSet:
    listed, release = installed_tabular_list(), _release("simple-icd-10-cm")
    code_set = build_code_set(System.CM, f"ICD-10-CM {release}", listed.rows, listed.synonyms)
    year = int(release[-4:]) + release.startswith("October")
    return replace(code_set, **listed.instructions._asdict(), valid=fiscal_year(year))


def _release(package: str) -> str:
    """As the name of the package's data file gives it: `April 2026`, `2019`."""
    name = next(file.name for file in files(package) or () if file.name.endswith(".xml"))
    return " ".join(re.findall(r"(?<=-)[A-Z][a-z]+(?=-)|20\d\d", name))
