"""The object store, through plain S3 calls."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import urllib3
from minio import Minio
from minio.commonconfig import CopySource
from minio.error import MinioException, S3Error

from icd_model.errors import UserError
from infra.faults import Fault, ServerDown, server_down
from infra.settings import settings

_CHUNK = 1 << 20


@dataclass(frozen=True)
class StoredObject:
    key: str
    etag: str

    @property
    def is_folder_marker(self) -> bool:
        """The empty object with which consoles and file gateways stand for a folder."""
        return self.key.endswith("/")


@dataclass(frozen=True)
class Bucket:
    name: str

    def create(self) -> None:
        with self._calls() as client:
            if not client.bucket_exists(self.name):
                client.make_bucket(self.name, location=settings().s3_region)

    def check(self) -> None:
        with self._calls() as client:
            if not client.bucket_exists(self.name):
                raise self._missing("")

    def put(self, key: str, content: bytes) -> None:
        with self._calls(key) as client:
            client.put_object(self.name, key, io.BytesIO(content), len(content), num_parallel_uploads=1)

    def get(self, key: str) -> bytes:
        with self._calls(key) as client, client.get_object(self.name, key) as response:
            return response.read()

    def upload(self, key: str, path: Path) -> None:
        # One part at a time keeps memory flat, whatever the file's size.
        with self._calls(key) as client:
            client.fput_object(self.name, key, str(path), num_parallel_uploads=1)

    def download(self, key: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            self._calls(key) as client,
            client.get_object(self.name, key) as response,
            path.open("wb") as file,
        ):
            file.writelines(response.stream(_CHUNK, decode_content=False))

    def objects(self, prefix: str) -> Iterator[StoredObject]:
        with self._calls(prefix) as client:
            for item in client.list_objects(self.name, prefix, recursive=True):
                yield StoredObject(item.object_name or "", item.etag or "")

    def upload_folder(self, prefix: str, folder: Path) -> None:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                self.upload(prefix + path.relative_to(folder).as_posix(), path)

    def download_folder(self, prefix: str, folder: Path) -> None:
        for item in self.objects(prefix):
            path = (folder / item.key.removeprefix(prefix)).resolve()
            if path.is_relative_to(folder.resolve()) and not item.is_folder_marker:
                self.download(item.key, path)

    def copy(self, key: str, new_key: str) -> None:
        with self._calls(key) as client:
            client.copy_object(self.name, new_key, CopySource(self.name, key))

    def move(self, key: str, new_key: str) -> None:
        self.copy(key, new_key)
        self.delete(key)

    def delete(self, key: str) -> None:
        with self._calls(key) as client:
            client.remove_object(self.name, key)

    def delete_folder(self, prefix: str) -> None:
        for item in self.objects(prefix):
            self.delete(item.key)

    @contextmanager
    def _calls(self, key: str | None = None) -> Iterator[Minio]:
        """With no key, a denial is taken for a refused login: the answer to a HEAD does not say which."""
        client, place = _client(), f"{self.name}/{key or ''}"
        try:
            yield client
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            match error.code if isinstance(error, S3Error) else None:
                case "NoSuchKey" | "NoSuchBucket":
                    raise self._missing(key or "") from None
                case "AccessDenied" if key is not None:
                    raise Fault(f"The object store denies access to {place}. Check its policy.") from None
                case "InvalidBucketName":
                    raise _misnamed(place) from None
                case "InvalidObjectState":
                    raise Fault(f"{place} is archived. Restore it in the object store.") from None
                case "XMinioStorageFull" | "QuotaExceeded":
                    raise ServerDown("The object store is full. Free some space.") from None
            raise server_down("The object store", settings().s3_url) from None
        except ValueError:
            raise _misnamed(place) from None

    def _missing(self, key: str) -> Fault:
        return Fault(
            f"The object store has no {self.name}/{key}. Check the name, or restore it from a backup."
        )


def bucket() -> Bucket:
    """The service's own bucket."""
    return Bucket(settings().s3_bucket)


def _misnamed(place: str) -> Fault:
    return Fault(f"{place} is not a name that S3 allows. Give another.")


@cache
def _client() -> Minio:
    config = settings()
    scheme, _, address = config.required("s3_url").partition("://")
    connections = urllib3.PoolManager(
        timeout=urllib3.Timeout(connect=5, read=60),
        retries=urllib3.Retry(total=1, status_forcelist=(500, 502, 503, 504), raise_on_status=False),
        maxsize=10,
        ca_certs=os.environ.get("AWS_CA_BUNDLE"),
    )
    try:
        # With the keys and the region given, the client asks nobody for either.
        return Minio(
            address,
            access_key=config.required("s3_access_key"),
            secret_key=config.required("s3_secret_key"),
            secure=scheme.lower() != "http",
            region=config.s3_region,
            http_client=connections,
        )
    except ValueError:
        raise UserError(
            "ICDFLOW_S3_URL or ICDFLOW_S3_REGION is wrong. Give the URL as https://HOST:PORT, with no path."
        ) from None


os.register_at_fork(after_in_child=_client.cache_clear)
