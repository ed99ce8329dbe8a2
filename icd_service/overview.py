"""What the service holds, as rows."""

from typing import Any

from sqlmodel import Session

from icd_service.jobs.workforce import BULK, DISPATCHER, INTERACTIVE, processes_on
from icd_service.watches.watching import list_watches
from infra.database import run_sql

_DATASETS = """
    SELECT dataset.name AS dataset, count(document.id) AS documents, count(labelled_at) AS labelled
    FROM dataset LEFT JOIN document ON dataset_id = dataset.id AND current
    WHERE dataset.name NOT LIKE 'upload-%' GROUP BY 1 ORDER BY 1
"""
_CODERS = """
    SELECT name AS coder, system, options ->> 'model' AS model, number AS live_version,
        retrain_cron AS retrain, evaluate_cron AS evaluate, timezone
    FROM coder LEFT JOIN model_version ON coder_id = coder.id AND live ORDER BY 1
"""


def overview(session: Session) -> dict[str, list[dict[str, Any]]]:
    """The datasets that submitted files got for themselves are left out: `jobs` names them."""
    return {
        "workers": [
            {"part": queue, "processes": processes_on(session, queue)}
            for queue in (BULK, INTERACTIVE, DISPATCHER)
        ],
        "datasets": [dict(row) for row in run_sql(session, _DATASETS).mappings()],
        "coders": [dict(row) for row in run_sql(session, _CODERS).mappings()],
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
