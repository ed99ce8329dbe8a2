"""The columns of a table with a row a certificate: DORIS, Brazil's SIM, Peru's SINADEF, and plain ones."""

import re
from typing import Literal, NamedTuple

type Content = Literal["codes", "text", "interval", "uri", "either"]

KEYS = ("certificatekey", "docid", "numerodo", "contador")
UNDERLYING_CAUSES = (
    *(
        "underlyingcauseofdeath",
        "underlyingcause",
        "causabas",
        "causabasica",
        "causeinitiale",
        "causainiziale",
    ),
)
AGES = ("idade", "estimatedage")
DEATH_DATES = ("datedeath", "dateofdeath", "deathdate", "dtobito")
BIRTH_DATES = ("datebirth", "dateofbirth", "dtnasc")
ADDED = ("UnderlyingCauseScore", "UnderlyingCauseReason", "Uncoded", "CodingStatus")
"""The columns that an export ends with."""
DORIS_LINES = {1: "A", 2: "B", 3: "C", 4: "D", 5: "E", 6: "Part2"}

_LINE = r"(?:1|i)?(?P<line>[a-e]|ii|2|parte?(?:2|ii))"
_PATTERNS: dict[str, Content] = {
    rf"causeofdeath(?:code)?{_LINE}": "codes",
    rf"causeofdeathtext{_LINE}": "text",
    rf"causeofdeathuri{_LINE}": "uri",
    rf"interval{_LINE}": "interval",
    r"linha(?P<line>[a-d]|ii)": "codes",
    r"causa(?P<peru>[a-f])ciex": "codes",
    r"debidoacausa(?P<peru>[a-f])": "text",
    r"(?:line|linea|ligne|riga|cause|causa|part|parte)(?:1|i)?(?P<line>[a-e])": "either",
    r"(?:line|linea|ligne|riga|cause|causa)?(?P<line>(?:parte?|partie)(?:2|ii))": "either",
    r"(?P<line>other(?:significant)?conditions|contribut(?:ing|ory)(?:causes|conditions))": "either",
}


class LineColumn(NamedTuple):
    line: int
    content: Content


def line_column(key: str) -> LineColumn | None:
    """For a column's `name_key`. Peru's lines e and f are both of part II, and so are 6 and 7."""
    for pattern, content in _PATTERNS.items():
        if match := re.fullmatch(pattern, key):
            if match.lastgroup == "peru":
                return LineColumn((1, 2, 3, 4, 6, 7)["abcdef".index(match[1])], content)
            return LineColumn("abcde".index(match[1]) + 1 if match[1] in set("abcde") else 6, content)
    return None
