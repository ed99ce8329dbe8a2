"""The tables that an office publishes."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from icd_model.errors import UserError
from icd_model.formats.deaths import Death
from icd_model.formats.export.rows import Row
from icd_model.tabulation.cause_lists import Group
from icd_model.tabulation.comparison import compare_causes
from icd_model.tabulation.counts import UNLISTED, UNSELECTED, Rows, Stratum, count, stratum_of
from icd_model.tabulation.suppression import hidden_rows, sums_in

HIDDEN = "hidden"


@dataclass(frozen=True)
class Tabulation:
    header: list[str]
    rows: list[Row]
    notes: list[str]
    """What whoever publishes it should know."""
    depths: list[int]
    """For each row, how many of those above it hold it, the row of all deaths included."""


def count_table[Key: Hashable](
    deaths: Sequence[Death], classification: Rows[Key], by: Sequence[str], below: int
) -> Tabulation:
    sums = sums_in(classification, map(classification.key_of, deaths))
    rows: list[Row] = []
    depths = []
    for stratum, counts in count(deaths, classification, by).items():
        hidden = hidden_rows(counts, sums, below)
        for row, group in enumerate(classification.groups):
            if counts[row] or group not in {UNLISTED, UNSELECTED}:
                rows.append([*_start(stratum, group), HIDDEN if row in hidden else counts[row]])
                depths.append(classification.depths[row])
    header = [*by, "group", classification.heading, "codes", "deaths"]
    return Tabulation(header, rows, [*_notes(deaths), *classification.notes], depths)


def comparison_table[Key: Hashable](
    new: Sequence[Death], old: Sequence[Death], classification: Rows[Key], by: Sequence[str], below: int
) -> Tabulation:
    earlier = {death.id: classification.key_of(death) for death in old}
    if len(earlier) < len(old) or len({death.id for death in new}) < len(new):
        raise UserError(
            "A run has two certificates with one id, so they cannot be paired. Compare a year at a time."
        )
    strata: dict[Stratum, list[tuple[Key, Key]]] = defaultdict(list)
    for death in new:
        if death.id in earlier:
            strata[stratum_of(death, by)].append((classification.key_of(death), earlier[death.id]))
    if not (paired := sum(map(len, strata.values()))):
        raise UserError("The two runs share no certificate. Code the same certificates with both.")
    sums = sums_in(classification, map(classification.key_of, (*new, *old)))
    rows: list[Row] = []
    depths = []
    for stratum, pairs in sorted(strata.items()):
        compared = compare_causes(pairs, classification)
        hidden = hidden_rows([x.new for x in compared], sums, below)
        hidden |= hidden_rows([x.old for x in compared], sums, below)
        for row, (group, own) in enumerate(zip(classification.groups, compared, strict=True)):
            if own.new or own.old or group not in {UNLISTED, UNSELECTED}:
                ratios = (
                    [round(x, 3) for x in (own.ratio, *own.interval())] if own.ratio is not None else [""] * 3
                )
                cells: Row = [own.new, own.old, *ratios, "yes" * own.is_clear_shift(len(pairs))]
                rows.append([*_start(stratum, group), *([HIDDEN] * len(cells) if row in hidden else cells)])
                depths.append(classification.depths[row])
    notes = [*_notes(new), *classification.notes]
    if alone := len(new) + len(old) - 2 * paired:
        notes.append(f"{alone:,} certificates are in only one of the runs, and were left out.")
    columns = ["deaths", "deaths_before", "ratio", "ratio_low", "ratio_high", "clear_shift"]
    return Tabulation([*by, "group", classification.heading, "codes", *columns], rows, notes, depths)


def _start(stratum: Stratum, group: Group) -> Row:
    return [*(label for _, label in stratum), group.key, group.name, group.codes.replace(" ", ", ")]


def _notes(deaths: Sequence[Death]) -> list[str]:
    counts = {
        "still need review": sum(death.awaits_review for death in deaths),
        "have no underlying cause": sum(not death.cause for death in deaths),
    }
    return [f"{n:,} of the {len(deaths):,} certificates {what}." for what, n in counts.items() if n]
