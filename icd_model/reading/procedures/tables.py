"""The rows that the PCS tables allow. Every code that the reader gives comes from here."""

from functools import cache

from icd_model.reading.naming import Naming

SYSTEM, OPERATION, PART, APPROACH, DEVICE, QUALIFIER = range(1, 7)
"""The place of each axis in a code."""
COMPLETE, SURGICAL = 7, "0"
_CHARACTERS = "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ"
_NEAREST_APPROACHES = {"0": "X7834", "3": "408X7", "4": "8307X", "7": "8X034", "8": "4730X", "X": "70384"}
_OLDER_OPERATIONS = {"R": "U", "D": "B"}
_OWN_SIDES = ("02", "0D", "0F", "4", "B2")
"""Their right and left are different organs, which their names tell apart."""


def part_of(code: str) -> str:
    """Its body system and body part, as the anatomy's files give them."""
    return code[SYSTEM] + code[PART]


def with_part(code: str, part: str) -> str:
    return code[:SYSTEM] + part[0] + code[OPERATION] + part[1] + code[APPROACH:]


class Tables:
    def __init__(self, naming: Naming) -> None:
        self._naming, self._children = naming, naming.hierarchy.children
        self.describe = naming.hierarchy.code_set.describe
        self.rows, self.nearest, self.sides = cache(self._rows), cache(self._nearest), cache(self._sides)

    def like(self, code: str) -> str | None:
        """The code if the table has it, or else the nearest that has its first four characters.

        So a code of four characters takes the open approach, with no device and no qualifier.
        """
        return self.nearest(code[:APPROACH], *code[APPROACH:])

    def in_edition(self, code: str) -> str | None:
        """An older table may lack an operation's row, and have it under another root operation."""
        older = code[:OPERATION] + _OLDER_OPERATIONS.get(code[OPERATION], code[OPERATION]) + code[PART:]
        return self.like(code) or self.like(older)

    def on_side(self, code: str, side: str) -> list[str]:
        """Two codes for both sides, if the table has no value for both (B4.3)."""
        groups = self.sides(code[:APPROACH])
        wanted = [side] if side in groups else ["right", "left"] if side == "both" else []
        found = (self._mirrored(code, groups[x]) for x in wanted if x in groups)
        return [x for x in found if x] or [code]

    def _mirrored(self, code: str, group: str) -> str | None:
        """A bypass keeps to its side, so its qualifier changes too."""
        naming, own = self._naming, self.like(group + code[APPROACH:])
        if code[OPERATION] != "1" or group == code[:APPROACH] or not own:
            return own
        alike = (x for x in self.rows(group) if x[:QUALIFIER] == own[:QUALIFIER] and naming.side_of(x))
        return next((x for x in alike if naming.named(x) == naming.named(code)), own)

    def _rows(self, group: str) -> list[str]:
        return [code for code in self._children.get(group, ()) if len(code) == COMPLETE]

    def _nearest(self, group: str, approach: str = "", device: str = "", qualifier: str = "") -> str | None:
        """Each axis has the characters that are wanted, the likeliest first."""
        approach = approach or "0"
        wanted = (approach + _NEAREST_APPROACHES.get(approach[0], ""), device + "Z", qualifier + "Z")

        def cost(row: str) -> list[int]:
            ranks = [x.index(y) if y in x else len(x) for x, y in zip(wanted, row[APPROACH:], strict=True)]
            return [bool(device) and row[DEVICE] not in device, *ranks]

        return min(self.rows(group), key=cost, default=None)

    def _sides(self, group: str) -> dict[str, str]:
        """For a paired body part, the first four characters of the codes for each side."""
        if group.startswith(_OWN_SIDES) or not self._side(group):
            return {}
        at, named = _CHARACTERS.index(group[PART]), self._naming.named
        near = sorted(range(len(_CHARACTERS)), key=lambda x: -abs(x - at))
        others = (group[:PART] + _CHARACTERS[x] for x in near)
        own = named(self._plainest(group))
        found = {side: x for x in others if (side := self._side(x)) and named(self._plainest(x)) == own}
        if left := found.get("left"):
            # The value for both follows the left, and its title may have a plural such as `testes`.
            following = left[:PART] + _CHARACTERS[(_CHARACTERS.index(left[PART]) + 1) % len(_CHARACTERS)]
            return ({"both": following} if self._side(following) == "both" else {}) | found
        return found

    def _plainest(self, group: str) -> str:
        """A row whose title has one side, if there is one. That of a bypass may have two."""
        rows = self.rows(group)
        return next((x for x in rows if self._naming.side_of(x) in {"right", "left"}), rows[0])

    def _side(self, group: str) -> str | None:
        return self._naming.side_of(self._plainest(group)) if self.rows(group) else None
