"""The variables that Prefect reads when it is first imported."""

import os
from urllib.parse import urlsplit

from infra.settings import home, settings


def configure_prefect() -> None:
    """Points this process and its children at our server, with nothing sent anywhere else."""
    config = settings()
    url = config.required("prefect_url").rstrip("/")
    for inherited in ("PREFECT_API_KEY", "PREFECT_PROFILE", "PREFECT_PROFILES_PATH"):
        os.environ.pop(inherited, None)
    (home() / "prefect").mkdir(parents=True, exist_ok=True)
    hosts = [*os.environ.get("no_proxy", "").split(","), urlsplit(url).hostname]
    unproxied = ",".join(filter(None, dict.fromkeys(hosts)))
    os.environ.update(
        no_proxy=unproxied,
        DO_NOT_TRACK="1",
        PREFECT_HOME=str(home() / "prefect"),
        PREFECT_API_URL=f"{url}/api",
        PREFECT_UI_URL=config.prefect_ui,
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_SERVER_EPHEMERAL_ENABLED="false",
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
        PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
        PREFECT_RESULTS_PERSIST_BY_DEFAULT="false",
        PREFECT_WORKER_QUERY_SECONDS="1.5",
    )
    if config.prefect_auth:
        os.environ["PREFECT_API_AUTH_STRING"] = config.prefect_auth


def configure_prefect_server(database_url: str) -> None:
    configure_prefect()
    config = settings()
    os.environ.update(
        PREFECT_SERVER_DATABASE_CONNECTION_URL=database_url,
        PREFECT_SERVER_API_AUTH_STRING=config.required("prefect_auth"),
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=config.prefect_ui,
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_UI_STATIC_DIRECTORY=str(home() / "prefect" / "ui"),
        # A watch makes thousands of runs a month. They are deleted after Prefect's default of 90 days.
        PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED="events,flow_runs",
        # Nothing here pauses a run, and a watch would otherwise fill the UI with an hour of future runs.
        PREFECT_SERVER_SERVICES_PAUSE_EXPIRATIONS_ENABLED="false",
        PREFECT_SERVER_SERVICES_SCHEDULER_MIN_SCHEDULED_TIME="PT3M",
    )
