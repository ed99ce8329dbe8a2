"""What the service holds, as rows."""

from typing import Any

import msgspec
from sqlmodel import Session

from icd_model.codes.spelling import System
from icd_service.coders.registry import list_coders
from icd_service.coders.upgrades import upgrade_notice
from icd_service.coders.versions import live_version
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.jobs.workforce import BULK, DISPATCHER, INTERACTIVE, living_workers, processes_on
from icd_service.names import counted
from icd_service.watches.watching import list_watches
from infra.database import run_sql
from infra.tables.coders import Coder
from infra.tables.datasets import Dataset

_DATASETS = """
    SELECT dataset.name AS dataset, count(document.id) AS documents, count(labelled_at) AS labelled
    FROM dataset LEFT JOIN document ON dataset_id = dataset.id AND current
    WHERE dataset.name NOT LIKE 'upload-%' GROUP BY 1 ORDER BY 1
"""


def overview(session: Session) -> dict[str, list[dict[str, Any]]]:
    """The datasets that submitted files got for themselves are left out: `jobs` names them."""
    return {
        "workers": [
            {"part": queue, "processes": processes_on(session, queue)}
            for queue in (BULK, INTERACTIVE, DISPATCHER)
        ],
        "devices": [
            {"worker": x.name, "processes": x.processes, "device": x.device} for x in living_workers(session)
        ],
        "datasets": dataset_sizes(session),
        "coders": [_coder_row(session, coder) for coder in list_coders(session)],
        "watches": [
            {
                "watching": x.location,
                "dataset": dataset,
                "cron": x.cron,
                "timezone": x.timezone,
                "coders": ", ".join(x.coders),
            }
            for x, dataset in list_watches(session)
        ],
    }


def _coder_row(session: Session, coder: Coder) -> dict[str, Any]:
    live = live_version(session, coder)
    return {
        "coder": coder.name,
        "system": coder.system,
        "model": coder.options.model,
        "live_version": live and live.number,
        "retrain": coder.retrain_cron,
        "evaluate": coder.evaluate_cron,
        "timezone": coder.timezone,
        "made_with": (live and live.manifest.made_with) or None,
        "upgrade_notice": upgrade_notice(session, coder, live),
    }


def dataset_sizes(session: Session) -> list[dict[str, Any]]:
    return [dict(row) for row in run_sql(session, _DATASETS).mappings()]


def setup_of(session: Session, coder: Coder) -> dict[str, object]:
    """What the coder's next version is made from, by the names of the options that set it."""
    vocabulary, options = vocabulary_of(coder), msgspec.structs.asdict(coder.options)
    code_set, settings = vocabulary.code_set, options.pop("settings")
    if coder.options.underlying_cause:
        options["underlying_cause"] = "for certificates only"
        # Certificates are coded in WHO's system, unless someone has set these options for another.
        if coder.system is not System.WHO and not coder.options.review_causes:
            del options["underlying_cause"], options["review_causes"]
    datasets = {
        "train": coder.train_dataset_id,
        "dev": coder.dev_dataset_id,
        "unlabelled": coder.unlabelled_dataset_id,
    }
    return {
        "codes": f"{coder.edition}, with {counted(len(code_set.descriptions), 'code')}",
        "system": coder.system,
        "index": counted(len(code_set.index.entries) if code_set.index else 0, "wording"),
        "conversions": counted(len(code_set.conversions), "code"),
        "dictionary": counted(len(vocabulary.dictionary), "term"),
        **{name: session.get_one(Dataset, x).name if x else "none" for name, x in datasets.items()},
        "context": coder.context,
        **{name.replace("_", "-"): value for name, value in options.items()},
        **{f"set {name}": value for name, value in settings.items()},
        "target-precision": coder.target_precision,
        "audit-share": coder.audit_share,
        "promotion": coder.promotion,
    }
