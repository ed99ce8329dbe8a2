"""The chapter of a diagnosis, and the section of a procedure."""

from bisect import bisect_right

from icd_model.codes.spelling import System

# WHO's neoplasms end at D48 and ICD-10-CM's at D49, so these first codes serve both.
_CHAPTERS = (
    ("A00", "Infections"),
    ("C00", "Neoplasms"),
    ("D50", "Blood and immunity"),
    ("E00", "Endocrine and metabolic"),
    ("F00", "Mental and behavioural"),
    ("G00", "Nervous system"),
    ("H00", "Eye"),
    ("H60", "Ear"),
    ("I00", "Circulatory system"),
    ("J00", "Respiratory system"),
    ("K00", "Digestive system"),
    ("L00", "Skin"),
    ("M00", "Musculoskeletal system"),
    ("N00", "Genitourinary system"),
    ("O00", "Pregnancy and childbirth"),
    ("P00", "Perinatal conditions"),
    ("Q00", "Congenital conditions"),
    ("R00", "Symptoms and findings"),
    ("S00", "Injury and poisoning"),
    ("U00", "Special purposes"),
    ("V00", "External causes"),
    ("Z00", "Health status and contact"),
)
_SECTIONS = {
    "0": "Medical and surgical",
    "1": "Obstetrics",
    "2": "Placement",
    "3": "Administration",
    "4": "Measurement and monitoring",
    "5": "Extracorporeal assistance",
    "6": "Extracorporeal therapies",
    "7": "Osteopathic",
    "8": "Other procedures",
    "9": "Chiropractic",
    "B": "Imaging",
    "C": "Nuclear medicine",
    "D": "Radiation therapy",
    "F": "Rehabilitation and audiology",
    "G": "Mental health",
    "H": "Substance abuse treatment",
    "X": "New technology",
}


def chapter_of(code: str, system: System) -> str:
    if system is System.PCS:
        return _SECTIONS.get(code[0], "Unknown section")
    # D3A sorts before D50, as a neoplasm should.
    return _CHAPTERS[bisect_right(_CHAPTERS, code[:3], key=lambda chapter: chapter[0]) - 1][1]
