"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.export.options import Format, Rows
from icd_model.formats.options import language_code
from icd_model.models.kinds import KINDS

_READING = "Reading files"
_TRAINING = "Model"
_WRITING = "Output"


def _reading(name: str, text: str, metavar: str = "NAME") -> object:
    return Option(name, help=text, metavar=metavar, rich_help_panel=_READING)


def _training(name: str, text: str, metavar: str | None = None) -> object:
    return Option(name, help=text, metavar=metavar, rich_help_panel=_TRAINING)


def _language(written: str | None) -> str | None:
    return written and language_code(written)


OptionalLanguage = Annotated[
    str | None, Option("--language", help="The texts' language: es, en, fr...", callback=_language)
]

_READING_OPTIONS = {
    "encoding": _reading("--encoding", "Such as cp850. Usually recognised."),
    "id_column": _reading("--id-column", "The column of ids."),
    "text_column": _reading("--text-column", "The columns of texts, with commas between."),
    "stay_column": _reading("--stay-column", "Rows that share its value become one document."),
    "codes_column": _reading("--codes-column", "The columns of codes, with commas between."),
    "primary_cause_column": _reading("--primary-cause-column", "The column of underlying causes."),
    "sheet": _reading("--sheet", "The sheets of a workbook to read, with commas between."),
    "labels": _reading("--labels", "A separate file of ids and codes.", "FILE"),
    "years": _reading("--years", "Only these years: 2014, 2006-2013, -2013.", "YEARS"),
}

Codes = Annotated[
    str, Option("--codes", metavar="TABLE", help="A code table, CDC's or CMS's files, icd10cm or icd10.")
]
SystemName = Annotated[
    System | None, Option("--system", case_sensitive=False, help="ICD-10-CM, ICD-10-PCS or WHO's ICD-10.")
]
ModelKind = Annotated[str, _training("--model", f"One of {', '.join(KINDS)}.", "KIND")]
Dictionary = Annotated[Path | None, _training("--dictionary", "A table of terms and their codes.")]
Index = Annotated[
    list[Path] | None, _training("--index", "CDC's or CMS's index files. Repeat it for several.", "FILE")
]
Conversions = Annotated[Path | None, _training("--conversions", "CDC's table of old and new codes.", "FILE")]
Guidelines = Annotated[
    Literal["inpatient", "outpatient"] | None,
    Option("--guidelines", help="Whether a doubtful diagnosis is coded (inpatient) or its symptoms are."),
]
Practice = Annotated[
    Literal["learned", "official"],
    _training("--practice", "Follow the labels' own practice, or learn their wordings and keep every rule."),
]
NoUnderlyingCause = Annotated[
    bool, _training("--no-underlying-cause", "Leave the selection to Iris or to people.")
]
ReviewCauses = Annotated[
    str, _training("--review-causes", "Causes that always go to review: A15-A19,U07.", "CODES")
]
Rules = Annotated[
    Path | None, Option("--rules", metavar="FILE", help="Your own rules, which overrule the model.")
]
Filter = Annotated[
    str, _training("--filter", "The codes it may give: all, or, and, min-count:N, or the best of these.")
]
NoSpans = Annotated[bool, _training("--no-spans", "Learn from the codes alone, not from their evidence.")]
Unlabelled = Annotated[
    Path | None, _training("--unlabelled", "Uncoded texts, for word vectors, or for a reader to label.")
]
Reader = Annotated[
    str | None,
    Option("--reader", metavar="NAME", help="A language model that ICDFLOW_READER_URL serves, or none."),
]
ReaderBatch = Annotated[
    Path | None,
    Option(
        "--reader-batch",
        metavar="DIR",
        help="Ask the reader by batch files, which hold patients' text. Exits with 3 until all is answered.",
    ),
]
Seed = Annotated[
    int, Option("--seed", min=0, max=2**32 - 1, help="Fixes the model.", rich_help_panel=_TRAINING)
]
Settings = Annotated[list[str] | None, _training("--set", "A setting of the model's kind.", "NAME=VALUE")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option("--device", help="Where torch computes.")]
Context = Annotated[
    Literal["apply", "ignore"],
    Option("--context", help="With ignore, every mention counts: no context, sections or guidelines."),
]
Recode = Annotated[bool, Option("--recode", help="Also code the certificate lines that come with codes.")]
Top = Annotated[int, Option("--top", min=0, help="Codes to rank, besides every assigned one.")]

OutFile = Annotated[
    Path, Option("--out", metavar="FILE", help="The file to write.", rich_help_panel=_WRITING)
]
FormatName = Annotated[
    Format | None,
    Option("--format", help="By default, from the extension of --out.", rich_help_panel=_WRITING),
]
RowsName = Annotated[Rows, Option("--rows", help="What a row of CSV or XLSX is.", rich_help_panel=_WRITING)]
AssignedOnly = Annotated[
    bool | None,
    Option(
        "--assigned-only/--suggestions",
        help="Whether to add the codes that are only ranked. By default, CSV and XLSX leave them out.",
        show_default=False,
        rich_help_panel=_WRITING,
    ),
]
Delimiter = Annotated[
    str | None,
    Option(
        "--delimiter", help="For CSV. By default, that of the language's Excel.", rich_help_panel=_WRITING
    ),
]
Group = dict[str, Any]
"""What `option_group` gives a command."""
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def option_group[F: Callable[..., None]](
    name: str, options: Mapping[str, tuple[Any, object]]
) -> Callable[[F], F]:
    """Puts several options, each with its type and default, in the place of a command's one parameter.

    The command gets a dictionary of those that differ from their defaults.
    """

    def decorate(command: Any) -> Any:
        @functools.wraps(command)
        def run(**given: object) -> None:
            own = {key: given.pop(key) for key in options}
            command(**given, **{name: {key: x for key, x in own.items() if x != options[key][1]}})

        signature = inspect.signature(command)
        kept = [parameter for parameter in signature.parameters.values() if parameter.name != name]
        added = [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for key, (annotation, default) in options.items()
        ]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*kept, *added)}
        run.__signature__ = signature.replace(parameters=[*kept, *added])  # type: ignore[attr-defined]
        return run

    return decorate


def reading_options[F: Callable[..., None]](
    *, only: Iterable[str] = _READING_OPTIONS, without: Iterable[str] = ()
) -> Callable[[F], F]:
    """For a parameter `reading`."""
    names = (name for name in only if name not in without)
    return option_group(
        "reading", {name: (Annotated[str | None, _READING_OPTIONS[name]], None) for name in names}
    )


def writing_options[F: Callable[..., None]](command: F) -> F:
    """For a parameter `writing`."""
    options = {
        "format": (FormatName, None),
        "rows": (RowsName, Rows.CODE),
        "assigned_only": (AssignedOnly, None),
        "delimiter": (Delimiter, None),
    }
    return option_group("writing", options)(command)


def parse_settings(pairs: Iterable[str] | None) -> dict[str, str]:
    """The values of `--set`, by name."""
    settings = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"--set {pair} has no value. Write --set NAME=VALUE.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings
