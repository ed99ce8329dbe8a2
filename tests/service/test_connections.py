"""Servers that someone else runs, with TLS and policies of their own."""

import asyncio
import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from kombu.exceptions import OperationalError
from minio import MinioAdmin
from minio.credentials import StaticProvider
from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine

from icd_model.formats.options import ReadOptions
from icd_service.watches import watching
from infra import store
from infra.database import engine, transaction
from infra.schema import connection_variables, prefect_database
from infra.settings import settings
from infra.store import bucket
from tests.service.making import fresh
from workers.app import celery_app


@pytest.fixture
def configure(stack, monkeypatch):
    def forget_settings():
        for cached in (settings, engine, celery_app, store._client):
            cached.cache_clear()

    def change(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"ICDFLOW_{name.upper()}", value)
        forget_settings()

    yield change
    monkeypatch.undo()
    forget_settings()


def test_one_postgres_url_with_options_serves_prefects_driver_too(configure, monkeypatch):
    url = settings().database_url

    async def ask():
        other = create_async_engine(prefect_database())
        try:
            async with other.connect() as opened:
                return await opened.scalar(text("SELECT current_database()"))
        finally:
            await other.dispose()

    def connect(options):
        configure(database_url=f"{url}?{options}")
        for name, value in connection_variables().items():
            monkeypatch.setenv(name, value)
        with ThreadPoolExecutor() as pool:
            return pool.submit(asyncio.run, ask()).result()

    assert connect("sslmode=prefer&connect_timeout=9&keepalives=1") == "icdflow_prefect"
    # This server has no TLS, so the option must have arrived.
    with pytest.raises(Exception, match="rejected SSL"):
        connect("sslmode=require")


def test_rediss_trusts_only_a_certificate_that_it_can_verify(configure, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serving = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no".split()

    def connect(options, retries):
        configure(redis_url=f"rediss://127.0.0.1:{port}/0{options}")
        with celery_app().connection_for_write() as broker:
            return broker.ensure_connection(
                max_retries=retries, interval_start=0.1, interval_step=0
            ).connected

    files = ["--tls-cert-file", certificate, "--tls-key-file", key]
    with subprocess.Popen([*serving, *files], cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        try:
            assert connect(f"?ssl_ca_certs={certificate}", retries=300)
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                connect("", retries=0)
        finally:
            server.kill()


def test_a_denied_object_is_left_where_it_is_and_holds_up_no_other(configure, tmp_path):
    config, name = settings(), fresh("limited")
    for file in ("a.txt", "b.txt"):
        bucket().put(f"{name}/{file}", b"Fiebre.")
    statements = [
        {"Effect": "Allow", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::*"]},
        {"Effect": "Deny", "Action": ["s3:GetObject"], "Resource": [f"arn:aws:s3:::*/{name}/a.txt"]},
    ]
    (tmp_path / "policy.json").write_text(json.dumps({"Version": "2012-10-17", "Statement": statements}))
    root = StaticProvider(config.s3_access_key, config.s3_secret_key)
    admin = MinioAdmin(endpoint=config.s3_url.removeprefix("http://"), credentials=root, secure=False)
    admin.user_add(name, "a limited secret")
    admin.policy_add(name, str(tmp_path / "policy.json"))
    admin.policy_set(name, user=name)
    configure(s3_access_key=name, s3_secret_key="a limited secret", settle_seconds="0")
    with transaction() as session:
        watch = watching.set_watch(
            session, f"s3://icdflow/{name}", name, "0 0 29 2 *", "UTC", [], ReadOptions()
        )
        session.flush()
        files, _ = watching.look(session, watch)
    denied, other = [watching.take(watch, file) for file in files]
    with transaction() as session:
        assert [file.name for file in watching.look(session, watch)[0]] == ["a.txt"]
        watching.end_watch(session, watch.location, name)
    assert denied.startswith(watching.LEFT) and "denies access" in denied and "1 new" in other
