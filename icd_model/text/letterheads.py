"""The name of a hospital or a clinic, in a converted page's header or footer, is no diagnosis.

>>> without_institutions(f"Diabetes Center | Dx: gout\\n{RULE}\\nShe feels well.")[:26]
'                | Dx: gout'
"""

import re

from icd_model.languages.forms import RULE

_LONGEST_MARGIN = 400
_PLACES = (
    "hospital clinic center centre institute unit department dept division service services foundation "
    "program programme associates specialists ward"
)
_LEADING = (
    "department dept division institute cent(?:er|re|ro) servici?o service servizio unidad unité unità "
    "instituto institut istituto clínica clinique clinica consulta departamento fundación"
)
_NAME = r"(?!(?:in|at|to|from|on|by|with)\b)[\w&'’]++,?"
_INSTITUTION = re.compile(
    rf"(?:^|(?<=[|\t•·])|(?<=[.–—-] )) *+(?:"
    rf"(?:{_NAME} ){{1,6}}(?:{'|'.join(_PLACES.split())})"
    rf"|(?:{'|'.join(_LEADING.split())})\.? (?:of|for|de|del|di|du|des)(?: {_NAME}){{1,6}}"
    r")(?= *(?:$|[|\t•·.,]| [–—-] ))",
    re.IGNORECASE | re.MULTILINE,
)


def without_institutions(text: str) -> str:
    """A text of the same length. Of two short parts either may be the body, so both are searched."""
    if RULE not in text:
        return text
    parts = text.split(RULE)
    body = parts[1] if len(parts) == 3 else max(parts, key=len) if len(text) > _LONGEST_MARGIN else None
    return RULE.join(x if x is body else _INSTITUTION.sub(lambda name: " " * len(name[0]), x) for x in parts)
