"""The object store, through plain S3 calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from botocore.exceptions import BotoCoreError, ClientError

from icd_model.errors import UserError
from infra.faults import server_down
from infra.settings import settings

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


@dataclass(frozen=True)
class StoredObject:
    key: str
    etag: str


@dataclass(frozen=True)
class Bucket:
    name: str

    def create(self) -> None:
        with self._calls() as client:
            try:
                client.head_bucket(Bucket=self.name)
            except ClientError:
                client.create_bucket(Bucket=self.name)

    def check(self) -> None:
        with self._calls() as client:
            client.head_bucket(Bucket=self.name)

    def put(self, key: str, content: bytes) -> None:
        with self._calls() as client:
            client.put_object(Bucket=self.name, Key=key, Body=content)

    def get(self, key: str) -> bytes:
        with self._calls(key) as client:
            return client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def upload(self, key: str, path: Path) -> None:
        from boto3.s3.transfer import TransferConfig

        # One part at a time keeps memory flat, whatever the file's size.
        with self._calls() as client, path.open("rb") as file:
            client.upload_fileobj(file, self.name, key, Config=TransferConfig(use_threads=False))

    def download(self, key: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._calls(key) as client, path.open("wb") as file:
            file.writelines(client.get_object(Bucket=self.name, Key=key)["Body"].iter_chunks(1 << 20))

    def objects(self, prefix: str) -> Iterator[StoredObject]:
        with self._calls() as client:
            for page in client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix):
                for item in page.get("Contents", ()):
                    yield StoredObject(item["Key"], item["ETag"])

    def upload_folder(self, prefix: str, folder: Path) -> None:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                self.upload(prefix + path.relative_to(folder).as_posix(), path)

    def download_folder(self, prefix: str, folder: Path) -> None:
        for item in self.objects(prefix):
            path = (folder / item.key.removeprefix(prefix)).resolve()
            if path.is_relative_to(folder.resolve()):
                self.download(item.key, path)

    def move(self, key: str, new_key: str) -> None:
        with self._calls(key) as client:
            client.copy_object(Bucket=self.name, Key=new_key, CopySource={"Bucket": self.name, "Key": key})
        self.delete(key)

    def delete(self, key: str) -> None:
        with self._calls() as client:
            client.delete_object(Bucket=self.name, Key=key)

    def delete_folder(self, prefix: str) -> None:
        for item in self.objects(prefix):
            self.delete(item.key)

    @contextmanager
    def _calls(self, key: str = "") -> Iterator["S3Client"]:
        try:
            yield _client()
        except (BotoCoreError, ClientError) as error:
            code = error.response["Error"]["Code"] if isinstance(error, ClientError) else ""
            if code in {"NoSuchKey", "NoSuchBucket", "404"}:
                raise UserError(
                    f"The object store has no {self.name}/{key}. Check the name, or restore it from a backup."
                ) from None
            raise server_down("The object store", settings().s3_url) from None


def bucket() -> Bucket:
    """The service's own bucket."""
    return Bucket(settings().s3_bucket)


@cache
def _client() -> "S3Client":
    import boto3
    from botocore.config import Config

    config = settings()
    # With the keys and the region given, boto3 has nothing to ask a cloud's metadata service for.
    return boto3.client(
        "s3",
        endpoint_url=config.required("s3_url"),
        aws_access_key_id=config.required("s3_access_key"),
        aws_secret_access_key=config.required("s3_secret_key"),
        region_name=config.s3_region,
        config=Config(
            connect_timeout=5,
            retries={"total_max_attempts": 2, "mode": "standard"},
            proxies={},
            s3={"addressing_style": "path"},
            request_checksum_calculation="when_required",
        ),
    )
