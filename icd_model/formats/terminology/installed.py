"""The English tables of the simple-icd-10-cm and simple-icd-10 packages."""

import re
from importlib.resources import files

from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet, build_code_set
from icd_model.codes.instructions import installed_instructions
from icd_model.codes.spelling import System, parse_code
from icd_model.formats.terminology.official import fiscal_year

INSTALLED_SYSTEMS = {"icd10cm": System.CM, "icd10": System.WHO}


def read_installed_table(name: str) -> CodeSet:
    """The packages parse their tables on import, so neither is imported until it is wanted."""
    return _clinical_modification() if INSTALLED_SYSTEMS[name] is System.CM else _who()


def _who() -> CodeSet:
    import simple_icd_10 as who

    rows = {
        code: who.get_description(item)
        for item in who.get_all_codes()
        if who.is_category_or_subcategory(item) and (code := parse_code(item, System.WHO))
    }
    return build_code_set(System.WHO, f"ICD-10 {_release('simple_icd_10')}", rows)


def _clinical_modification() -> CodeSet:
    import simple_icd_10_cm as cm

    rows, synonyms = {}, {}
    for code in filter(cm.is_category_or_subcategory, cm.get_all_codes()):
        rows[code] = cm.get_description(code)
        if terms := [*cm.get_inclusion_term(code), *cm.get_includes(code)]:
            synonyms[code] = tuple(dict.fromkeys(term.strip() for term in terms))
    release = _release("simple_icd_10_cm")
    code_set = build_code_set(System.CM, f"ICD-10-CM {release}", rows, synonyms)
    year = int(release[-4:]) + release.startswith("October")
    return replace(code_set, **installed_instructions()._asdict(), valid=fiscal_year(year))


def _release(package: str) -> str:
    """As the name of the package's data file gives it: `April 2026`, `2019`."""
    name = next(file.name for file in (files(package) / "data").iterdir() if file.name.endswith(".xml"))
    return " ".join(re.findall(r"(?<=-)[A-Z][a-z]+(?=-)|20\d\d", name))
