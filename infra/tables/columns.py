"""The kinds of column that the tables share."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

import msgspec
from sqlalchemy import BigInteger, ColumnElement, DateTime, Dialect, Enum, Text, cast, func, type_coerce
from sqlalchemy.types import UserDefinedType
from sqlmodel import Field, SQLModel


class Table(SQLModel):
    model_config = {"arbitrary_types_allowed": True}


class Packed(UserDefinedType[Any]):
    """A `json` column that holds a msgspec type.

    Postgres stores `json` at under half the cost of `jsonb`, which also reorders keys and refuses NUL.
    """

    cache_ok = True

    def __init__(self, held: Any) -> None:
        self.held = held

    def get_col_spec(self, **_: Any) -> str:
        return "JSON"

    def column_expression(self, colexpr: ColumnElement[Any]) -> ColumnElement[Any]:
        return type_coerce(cast(colexpr, Text), self)

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str | None]:
        return lambda value: None if value is None else msgspec.json.encode(value).decode()

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Any]:
        decoder = msgspec.json.Decoder(self.held)

        def decode(value: Any) -> Any:
            # The driver has already parsed a column that came back without the cast.
            if isinstance(value, str):
                return decoder.decode(value)
            return None if value is None else msgspec.convert(value, self.held)

        return decode


def typed(column_type: Any, **options: Any) -> Any:
    return Field(sa_type=column_type, **options)


def packed(held: Any, **options: Any) -> Any:
    return typed(Packed(held), **options)


def choice(members: type[StrEnum], **options: Any) -> Any:
    """A member of an enumeration, stored as its value."""
    values = [member.value for member in members]
    return typed(Enum(members, native_enum=False, length=20, values_callable=lambda _: values), **options)


def serial() -> Any:
    return typed(BigInteger, default=None, primary_key=True)


def reference(table: str, **options: Any) -> Any:
    """A foreign key to a table's id. The row goes when the one that it refers to does."""
    return typed(BigInteger, foreign_key=f"{table}.id", ondelete="CASCADE", **options)


def created(**options: Any) -> Any:
    """A time that Postgres sets, so that no two hosts' clocks are ever compared."""
    default = {"server_default": func.statement_timestamp()}
    return typed(DateTime(timezone=True), default=None, nullable=False, sa_column_kwargs=default, **options)


def moment() -> Any:
    return typed(DateTime(timezone=True), default=None)
