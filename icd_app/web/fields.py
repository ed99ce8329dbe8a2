"""The kinds of field that several forms have."""

from typing import Annotated

from fastapi import Form
from pydantic import BeforeValidator

from icd_app.web.gate import Words

type IfFilled[T] = Annotated[T | None, BeforeValidator(lambda given: None if given == "" else given)]
"""A browser sends a field that was left empty too."""

Field = Annotated[Words, Form()]
Names = Annotated[list[Words], Form(default_factory=list)]
Number = Annotated[int, Form(ge=1, lt=2**31)]
Tick = Annotated[bool, Form()]
Key = Annotated[Words | None, Form()]
"""Drawn anew for each showing of a form, so that sending it twice starts one run."""
