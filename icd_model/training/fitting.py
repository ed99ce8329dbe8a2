"""From a user's corpus, table and options to a trained model."""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import partial
from zlib import crc32

import msgspec
from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.codes.hierarchy import Hierarchy, plain_codes
from icd_model.codes.spelling import System, normalise_code
from icd_model.errors import Option, UserError
from icd_model.labels import check_labels, codes_of, for_system, in_edition, serves
from icd_model.labels.filters import candidate_filters, filter_codes
from icd_model.languages.folding import fold
from icd_model.metrics.scores import score_results
from icd_model.models.devices import choose_device
from icd_model.models.kinds import data_for, model_class, typed_settings
from icd_model.models.protocol import Progress, TrainingData, no_progress
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Term, without_line_codes
from icd_model.records.passages import PASSAGE_KINDS, is_aligned
from icd_model.records.practice import Practice
from icd_model.storage.artifact import CertificatePractice, Manifest, TrainedModel
from icd_model.storage.provenance import made_with
from icd_model.training.certificates import has_several_a_line, is_taught, with_dev_acceptance, with_selection
from icd_model.training.options import TrainOptions
from icd_model.training.practice import MEASURED
from icd_model.training.procedures import can_read_procedures
from icd_model.training.reports import fit_with_practice


def prepare(
    options: TrainOptions,
    code_set: CodeSet,
    train: Sequence[Document] = (),
    dev: Sequence[Document] = (),
    dictionary: Sequence[Term] = (),
    unlabelled: Sequence[str] = (),
    progress: Progress = no_progress,
    foreign: Sequence[Document] = (),
) -> TrainingData:
    """Normalises and filters the labels. Documents that nobody coded serve as unlabelled text."""
    system, figures = code_set.system, {}
    check_labels([*train, *dev], system)
    if options.filter == "best":
        figures = _tried_filters(options, code_set, train, dev, dictionary, unlabelled, progress)
        options = replace(options, filter=max(figures, key=figures.__getitem__, default="all"))
    labelled = [for_system(document, system) for document in train if document.labels is not None]
    history = [
        for_system(x, system) for x in train if x.lines and x.primary_cause and system is not System.PCS
    ]
    if train and not history and not any(document.labels for document in labelled):
        raise UserError(f"The training documents have no {system} labels. Check the corpus and --system.")
    code_set = replace(code_set, conversions=_splits(code_set, labelled) | code_set.conversions)
    labelled = [in_edition(document, code_set) for document in labelled]
    held_out = [in_edition(for_system(x, system), code_set) for x in dev if x.is_coded]
    if dev and not held_out:
        raise UserError("The dev documents have no labels. Give --dev a coded corpus.")
    terms = [
        Term(term.text, tuple(normalise_code(code, system, "The dictionary") for code in term.codes))
        for term in dictionary
    ]
    terms = [Term(x.text, tuple(code_set.conversions.get(code, code) for code in x.codes)) for x in terms]
    table = [*code_set.descriptions, *(code for term in terms for code in term.codes)]
    codes = filter_codes(options.filter, table, labelled, held_out)
    kept = set(codes)
    return TrainingData(
        code_set=code_set,
        language=options.language,
        codes=codes,
        filter=options.filter,
        lost_labels=100 * sum(not codes_of(x) <= kept for x in labelled) > len(labelled),
        figures={f"map_with_filter_{name}": value for name, value in figures.items()},
        train=[
            _limited(document, kept, options.spans)
            for document in labelled
            if document.text.strip() or not document.lines
        ],
        foreign=[_limited(x, kept, options.spans) for x in _with_labels(foreign, labelled, code_set)],
        history=[in_edition(document, code_set) for document in history],
        dev=[document for document in held_out if document.labels is not None],
        dictionary=[term for term in terms if kept.issuperset(term.codes)],
        unlabelled=[*unlabelled, *(document.text for document in train if document.labels is None)],
        seed=options.seed,
        device=choose_device(options.device),
        progress=progress,
    )


def fit(options: TrainOptions, data: TrainingData, dotted: bool = True) -> TrainedModel:
    is_of_diagnoses = data.code_set.system is not System.PCS
    can_read = model_class(options.model).abilities.matches_phrases
    can_read &= is_of_diagnoses or can_read_procedures(data, options.practice == "official")
    trained = fit_with_practice(partial(_fit_model, options, dotted), data, options, can_read)
    if data.lost_labels:
        # The model was measured without those labels, and so knows nothing of missing them.
        report = trained.manifest.report
        report = replace(report, **{x: replace(report.of(x), completeness=None) for x in PASSAGE_KINDS})
        trained = dataclasses.replace(trained, manifest=replace(trained.manifest, report=report))
    is_wanted = options.underlying_cause and is_of_diagnoses
    return with_selection(trained, options.review_causes, data) if is_wanted else trained


def _fit_model(options: TrainOptions, dotted: bool, data: TrainingData, practice: Practice) -> TrainedModel:
    settings = typed_settings(options.model, options.settings)
    kind = model_class(options.model)
    model = kind.fit(
        data_for(options.model, _with_aligned_lines(data) if kind.abilities.needs_aligned_lines else data),
        settings,
    )
    report = with_dev_acceptance(model, data)
    manifest = Manifest(
        name=options.model,
        kind=options.model,
        system=data.code_set.system,
        edition=data.code_set.edition,
        language=options.language,
        filter=data.filter,
        code_count=len(data.codes),
        seed=options.seed,
        settings=msgspec.to_builtins(settings),
        report=replace(report, figures={**report.figures, **data.figures}),
        dotted=dotted,
        made_with=made_with(),
        on_gpu=model.gains_from_gpu,
        practice=practice,
        certificates=CertificatePractice(several_a_line=has_several_a_line(data), taught=is_taught(data)),
    )
    code_set = replace(data.code_set, index=None, plain=plain_codes(data.code_set.system))
    if practice.reads_statements and code_set.system is System.PCS:
        code_set = replace(code_set, operations={x.text: x.codes for x in (*data.wordings, *data.dictionary)})
    return TrainedModel(manifest, code_set, model)


def train_model(
    options: TrainOptions,
    code_set: CodeSet,
    train: Sequence[Document] = (),
    dev: Sequence[Document] = (),
    dictionary: Sequence[Term] = (),
    unlabelled: Sequence[str] = (),
    progress: Progress = no_progress,
    foreign: Sequence[Document] = (),
) -> TrainedModel:
    data = prepare(options, code_set, train, dev, dictionary, unlabelled, progress, foreign)
    return fit(options, data, writes_dots(train, dictionary, code_set.system))


def writes_dots(train: Iterable[Document], dictionary: Iterable[Term], system: System) -> bool:
    """Whether most of the user's codes that could have a dot do have one. False if there are none."""
    written = [label.code for document in train for label in document.labels or () if serves(label, system)]
    written += [code for term in dictionary for code in term.codes]
    return sum(1 if "." in code else -1 for code in written if len(code.strip()) > 3) > 0


def _tried_filters(
    options: TrainOptions,
    code_set: CodeSet,
    train: Sequence[Document],
    dev: Sequence[Document],
    dictionary: Sequence[Term],
    unlabelled: Sequence[str],
    progress: Progress,
) -> dict[str, float]:
    """Each filter's MAP on a fifth of train, whose labels none of them sees. Copies stay together."""
    is_held = [x.labels is not None and crc32(fold(x.text).encode(errors="replace")) % 5 == 0 for x in train]
    held_out = [x for x, held in zip(train, is_held, strict=True) if held and x.text.strip()][:MEASURED]
    rest = [x for x, held in zip(train, is_held, strict=True) if not held]
    figures: dict[str, float] = {}
    for name in candidate_filters(bool(dev)) if held_out else ():
        own = replace(options, filter=name, underlying_cause=False)
        try:
            trained = train_model(own, code_set, rest, dev, dictionary, unlabelled, progress)
        except UserError:
            continue  # It keeps no code. Any other mistake shows again in the last training.
        coded = Predictor(trained).stream(map(without_line_codes, held_out), context="ignore")
        current = ((in_edition(for_system(x, code_set.system), trained.code_set), y) for x, y in coded)
        figures[name] = score_results(current, code_set.system)["map"].value
    return figures


def _with_aligned_lines(data: TrainingData) -> TrainingData:
    if all(is_aligned(document) for document in data.train if document.lines):
        return data
    from icd_model.models.evidence.training.alignment import align_certificates

    return dataclasses.replace(data, train=align_certificates(data))


def _with_labels(
    foreign: Sequence[Document], originals: Sequence[Document], code_set: CodeSet
) -> list[Document]:
    """A translation with no labels of its own takes its original's, less their words."""
    given = {x.id: _limited(x, set(codes_of(x)), spans=False).labels for x in originals} if foreign else {}
    found = [
        replace(x, labels=given.get(x.id))
        if x.labels is None
        else in_edition(for_system(x, code_set.system), code_set)
        for x in foreign
    ]
    found = [x for x in found if x.labels is not None and (is_aligned(x) or not x.lines)]
    if foreign and not found:
        raise UserError(
            Option("other_languages"), " has no document to learn from. Each needs codes, line by line in a "
            "certificate, or the id of the document that it translates.",
        )  # fmt: skip
    return found


def _limited(document: Document, kept: set[str], spans: bool) -> Document:
    labels = (label for label in document.labels or () if label.code in kept)
    if not spans:
        labels = (replace(label, mentions=(), standard_text=None) for label in labels)
    return replace(document, labels=tuple(labels))


def _splits(code_set: CodeSet, labelled: Sequence[Document]) -> dict[str, str]:
    """Each code that has children, with its unspecified one, if the labels look like an earlier edition's.

    They do not if many lack a seventh character, which no split explains: that site stops short on purpose.
    """
    if code_set.system is not System.CM or not labelled:
        return {}
    hierarchy = Hierarchy(code_set)
    short = {code for document in labelled for code in codes_of(document) if code in hierarchy.children}
    if not short or 5 * sum(f"{code}A" in code_set for code in short) > len(short):
        return {}
    return {code: plain for code in hierarchy.children if (plain := hierarchy.unspecified(code))}
