"""The code of a transport accident, by the victim's vehicle, the counterpart and the victim's role."""

from collections.abc import Sequence

from icd_model.rules.external.knowledge import knowledge
from icd_model.rules.external.terms import Kind, Term, named

_ROLES = ("driver", "passenger")
_SOME = "motor_vehicle"
_UNKNOWN, _NO_COLLISION = "9", "8"
_OFF_THE_ROAD = {"V89.2": "V89.0", "V89.3": "V89.1"}


def victim_of(terms: Sequence[Term]) -> tuple[str, list[str]]:
    """The victim's vehicle, and the others. Someone who was hit, and was in nothing, was on foot."""
    vehicles, said = named(terms, Kind.VEHICLE), named(terms, Kind.TRAFFIC)
    if victims := named(terms, Kind.VICTIM):
        return victims[0], [x for x in vehicles if x != victims[0]]
    hit = next((at for at, x in enumerate(terms) if x.means.get(Kind.TRAFFIC) == "hit_by"), len(terms))
    own = [x for x in named(terms[:hit], Kind.VEHICLE) if knowledge().vehicles[x].victim]
    if not own:
        is_on_foot = hit < len(terms) and not {*_ROLES, "occupant"} & set(said)
        return "pedestrian" if is_on_foot else _SOME, vehicles
    victim = min(own, key=lambda x: x in {_SOME, "unpowered", "aircraft"})
    others = vehicles[vehicles.index(victim) + 1 :]
    return victim, others if {"collision", "hit_by"} & set(said) else [x for x in others if x != victim]


def transport_code(terms: Sequence[Term]) -> str:
    (victim, others), said = victim_of(terms), named(terms, Kind.TRAFFIC)
    vehicle, is_off_the_road = knowledge().vehicles[victim], "off_the_road" in said
    if not vehicle.endings:
        return _OFF_THE_ROAD.get(vehicle.victim, vehicle.victim) if is_off_the_road else vehicle.victim
    counterpart = next(
        (y for x in others if (y := knowledge().vehicles[x].counterpart) != _UNKNOWN), _UNKNOWN
    )
    is_on_foot = victim == "pedestrian"
    if is_on_foot and counterpart in "07":
        counterpart = _UNKNOWN
    elif not is_on_foot and counterpart == _UNKNOWN and "no_collision" in said:
        counterpart = _NO_COLLISION
    endings = knowledge().endings[vehicle.endings]
    is_by_motor = (
        (is_on_foot and ("hit_by" in said or bool(others)))
        or (_SOME in others and "collision" in said)
        or (_SOME in others and "hit_by" in said)
    )
    ending = endings.known if counterpart != _UNKNOWN else endings.motor if is_by_motor else endings.unknown
    role = next((_ROLES.index(x) for x in said if x in _ROLES), len(_ROLES))
    return f"{vehicle.victim}{counterpart}.{ending[is_off_the_road][role]}"
