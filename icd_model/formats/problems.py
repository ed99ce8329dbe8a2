"""Bad rows, gathered so that one message names several."""

from icd_model.errors import UserError

_SHOWN = 5


class BadRowError(UserError):
    """What is wrong with a row and how to mend it, raised where the row's number is not known."""


class Problems:
    """A block that ends in an error if any problem was added. It stops early when there are many."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, ...], list[str]] = {}
        self._count = 0

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        if kind is None and self._count:
            raise self._error("")

    def add(self, where: str, problem: str | BadRowError) -> None:
        if self._count == _SHOWN:
            raise self._error(" More rows are bad.")
        self._places.setdefault((problem,) if isinstance(problem, str) else problem.args, []).append(where)
        self._count += 1

    def _error(self, ending: str) -> UserError:
        parts: list[str] = []
        for problem, places in self._places.items():
            parts += [f"{' ' * bool(parts)}{'; '.join(places)}: ", *problem]
        return UserError(*parts, ending)


def storable(file_name: str) -> str:
    """A file's name need not be valid text, which everything that stores it demands."""
    return file_name.encode(errors="replace").decode().replace("\0", "?")
