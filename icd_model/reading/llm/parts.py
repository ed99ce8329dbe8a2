"""Cuts a long text into parts that together are all of it.

>>> parts_of("One. Two.\\n\\nThree. Four.", Span(0, 23), 15)
[Span(start=0, end=11), Span(start=11, end=23)]
"""

from icd_model.records.documents import Span

LONGEST_PART = 24_000
"""In characters. With the instructions and the answer, that fits a context of 16,384 tokens."""
_BREAKS = ("\n\n", "\r\n\r\n", "\n", ". ", " ")


def parts_of(text: str, whole: Span, longest: int = LONGEST_PART) -> list[Span]:
    """Each ends at the strongest break in its second half."""
    parts, start = [], whole.start
    while whole.end - start > longest:
        breaks = ((text.rfind(x, start + longest // 2, start + longest), len(x)) for x in _BREAKS)
        end = next((at + size for at, size in breaks if at >= 0), start + longest)
        parts.append(Span(start, end))
        start = end
    return [*parts, Span(start, whole.end)]
