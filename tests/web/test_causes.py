"""Only certificates have an underlying cause, so a coder of reports is not said to select one."""

from collections.abc import Callable
from pathlib import Path

import httpx
import pytest

from tests.formats.files import write
from tests.service.making import fresh, retrain


@pytest.mark.parametrize("system", ["cm", "who"])
def test_what_is_said_of_a_dictionarys_coder(
    command: Callable[..., str], client: httpx.Client, tmp_path: Path, system: str
) -> None:
    name = fresh("coder")
    codes = write(tmp_path / "codes.csv", "code,description\nJ18.9,Pneumonia\nI10,Hypertension\n")
    terms = write(tmp_path / "terms.csv", "term,code\nchest infection,J18.9\nhigh blood pressure,I10\n")
    parts = "--codes", codes, "--system", system, "--dictionary", terms
    created = command("coder", "create", name, *parts, "--language", "en", "--model", "tfidf")
    retrain(name)
    page = client.get(f"/coders/{name}").raise_for_status().text
    assert "underlying" not in (created + command("models", name) + page).lower()
    setup = " ".join(command("coder", "edit", name).split())
    assert "underlying-cause for certificates only" in setup if system == "who" else "cause" not in setup
    assert "underlying-cause False" in " ".join(
        command("coder", "edit", name, "--no-underlying-cause").split()
    )
