"""Ranges of codes, as the tabular list writes them."""


def bounds(listed: str) -> tuple[str, str]:
    """For `E10` or `A00-A09`, two strings between which every code under it sorts."""
    first, _, last = listed.partition("-")
    return first, f"{last or first}~"
