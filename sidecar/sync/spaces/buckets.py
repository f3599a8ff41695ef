"""A remote in an S3-compatible object store."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from obstore.exceptions import BaseError
from obstore.store import S3Store

from sidecar.model.errors import InvalidInput, RemoteError
from sidecar.model.sync import Access
from sidecar.store.holdings import Held
from sidecar.sync.spaces.bundles import MAX_BYTES
from sidecar.sync.spaces.credentials import with_key

if TYPE_CHECKING:
    from obstore.store import ClientConfig, RetryConfig, S3Config

_URL = re.compile(
    r"s3://(?P<bucket>[a-z0-9][\w.-]{1,254})(?:/(?P<prefix>[^?#\0]*))?", re.IGNORECASE | re.ASCII
)
_ENDPOINT = re.compile(
    r"https?://(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?(?:/[\w./-]*)?", re.IGNORECASE | re.ASCII
)
_CLIENT: "ClientConfig" = {
    "allow_http": True,  # Only to an endpoint that says so.
    "connect_timeout": timedelta(seconds=5),
    "read_timeout": timedelta(seconds=30),
    "timeout": timedelta(minutes=5),
}
# Few, since the whole sync is tried again later.
_RETRY: "RetryConfig" = {"max_retries": 2, "retry_timeout": timedelta(seconds=15)}
_DENIED = "check the credentials, and repeat `sidecar sync init` or `join` to store new ones"
_NO_KEY = "no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give --profile"
_ADVICE = {
    "NoSuchBucket": "make the bucket first",
    "AccessDenied": _DENIED,
    "ExpiredToken": _DENIED,
    "InvalidAccessKeyId": _DENIED,
    "SignatureDoesNotMatch": _DENIED,
    "RequestTimeTooSkewed": "set this machine's clock",
}


class Bucket:
    def __init__(self, url: str, space_id: str, access: Access) -> None:
        if not (match := _URL.fullmatch(url)):
            raise InvalidInput(
                "the URL must be s3://BUCKET or s3://BUCKET/PREFIX, without credentials", "url"
            )
        self._where = f"{url} at {access.endpoint}" if access.endpoint else url
        prefix = "/".join(filter(None, [*(match["prefix"] or "").split("/"), space_id]))
        if {".", ".."} & set(prefix.split("/")):
            raise InvalidInput("the prefix in an s3:// URL cannot have . or .. in it", "url")
        config = _config(with_key(access))
        self._is_unsigned = "skip_signature" in config
        with self._translated("use"):
            self._store = S3Store(
                match["bucket"], prefix=prefix, config=config, client_options=_CLIENT, retry_config=_RETRY
            )

    def list(self) -> dict[str, Held]:
        with self._translated("list"):
            return {one["path"]: _held(one["e_tag"], one["size"]) for one in self._store.list().collect()}

    def get(self, name: str) -> bytes | None:
        with self._translated("read from"):
            try:
                found = self._store.get(name)
                if found.meta["size"] > MAX_BYTES:  # It has grown since it was listed.
                    raise ValueError(f"{name} is over the limit of {MAX_BYTES >> 20} MB")
                return bytes(found.bytes())
            except FileNotFoundError:
                return None

    def put(self, name: str, content: bytes) -> Held:
        with self._translated("write to"):
            return _held(self._store.put(name, content, use_multipart=False)["e_tag"], len(content))

    def delete(self, names: Sequence[str]) -> None:
        with self._translated("delete from"):
            self._store.delete(names)

    @contextmanager
    def _translated(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            raise RemoteError(
                f"cannot {verb} {self._where}: {_cause(str(error), self._is_unsigned)}"
            ) from None


def _config(access: Access) -> "S3Config":
    # The library panics on what cannot go into a URL or a header.
    endpoint = _ENDPOINT.fullmatch(access.endpoint)
    if access.endpoint and not (endpoint and int(endpoint["port"] or 0) < 2**16):
        raise InvalidInput("the endpoint must be a URL such as https://s3.example.com, without credentials")
    if not re.fullmatch(r"[\w-]*", access.region, re.ASCII):
        raise InvalidInput("the region must be a name such as eu-west-1")
    if not re.fullmatch(r"[!-~]*", access.key_id + access.token):
        raise InvalidInput("the access key's id or its token has a space or a line break in it")
    # Some stores cannot delete in bulk.
    config: S3Config = {"region": access.region or "us-east-1", "disable_bulk_delete": True}
    if access.endpoint:
        config["endpoint"] = access.endpoint.rstrip("/")
    if not access.key_id:  # Or the library would ask the cloud's metadata service for one.
        return config | {"skip_signature": True}
    if access.token:
        config["session_token"] = access.token
    return config | {"access_key_id": access.key_id, "secret_access_key": access.secret}


def _held(tag: str | None, size: int) -> Held:
    return Held((tag or "").strip('"'), size)


def _cause(error: str, is_unsigned: bool) -> str:
    """The library's own message runs to pages, and can quote the request."""
    if code := re.search(r"<Code>(\w{1,60})</Code>", error):
        advice = _NO_KEY if is_unsigned and code[1] == "AccessDenied" else _ADVICE.get(code[1])
        return f"it answered {code[1]}" + (f"; {advice}" if advice else "")
    if status := re.search(r"status code: (\d{3}[\w ]{0,40})", error):
        return f"it answered {status[1]}"
    if "redirect" in error.lower():
        return "it is in another region; give that with --region"
    if system := re.search(
        r'message: "([^"]{1,80})"|(timed ?out|dns error|certificate)', error, re.IGNORECASE
    ):
        return f"it cannot be reached ({system[1] or system[2]})"
    if "error sending request" in error:
        return "it cannot be reached; check the endpoint, and whether it is http or https"
    return error.partition("\n")[0][:200]
