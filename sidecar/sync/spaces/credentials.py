"""The usual AWS settings: the environment's, then those of a profile in the shared files."""

import configparser
import os
import subprocess
from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sidecar.client import system
from sidecar.client.reading import read_at_most
from sidecar.model.errors import InvalidInput, RemoteError
from sidecar.model.sync import Access
from sidecar.model.text import decode_file

_PROCESS_TIMEOUT_S = 30


class _Issued(Struct, rename="pascal"):
    access_key_id: str
    secret_access_key: str
    session_token: str | None = None


def find_access(environment: Mapping[str, str], profile: str, endpoint: str, region: str) -> Access:
    """For the command, since the daemon's environment is whichever client's came first."""

    def variable(*names: str) -> str:
        return next(filter(None, (environment.get(f"AWS_{name}", "").strip() for name in names)), "")

    files = tuple(
        os.path.abspath(os.path.expanduser(variable(name) or f"~/.aws/{usual}"))
        for name, usual in (("CONFIG_FILE", "config"), ("SHARED_CREDENTIALS_FILE", "credentials"))
    )
    named = profile or variable("PROFILE")
    settings = _read_profile(named or "default", files)
    access = Access(
        endpoint=endpoint
        or variable("ENDPOINT_URL_S3", "ENDPOINT_URL", "ENDPOINT")
        or settings.get("endpoint_url", ""),
        region=region or variable("REGION", "DEFAULT_REGION") or settings.get("region", ""),
    )
    key_id, secret = variable("ACCESS_KEY_ID"), variable("SECRET_ACCESS_KEY")
    if (key_id or secret) and not profile:
        if not (key_id and secret):
            raise InvalidInput("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
        return replace(access, key_id=key_id, secret=secret, token=variable("SESSION_TOKEN"))
    if named or settings.keys() - {"region", "endpoint_url", "output"}:
        return replace(access, profile=named or "default", profile_files=files)
    return access


def with_key(access: Access) -> Access:
    """With the key that its profile has now, if it names one."""
    if not access.profile:
        return access
    settings = _read_profile(access.profile, access.profile_files)
    if command := settings.get("credential_process"):
        issued = _issued_by(command, access.profile)
        return replace(
            access,
            key_id=issued.access_key_id,
            secret=issued.secret_access_key,
            token=issued.session_token or "",
        )
    key_id, secret = settings.get("aws_access_key_id"), settings.get("aws_secret_access_key")
    if key_id and secret and "role_arn" not in settings:
        return replace(access, key_id=key_id, secret=secret, token=settings.get("aws_session_token", ""))
    if not settings:
        raise RemoteError(
            f"there is no AWS profile {access.profile!r} in {' or '.join(access.profile_files)}"
        )
    raise RemoteError(
        f"the AWS profile {access.profile!r} has no key of its own. For SSO or a role, use another with "
        f"`credential_process = aws configure export-credentials --profile {access.profile}`"
    )


def _read_profile(name: str, files: Sequence[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for file in filter(os.path.exists, files):
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(decode_file(read_at_most(file)))
        except (OSError, InvalidInput, configparser.Error):  # Their messages quote the file.
            raise RemoteError(f"{file} cannot be read as AWS settings") from None
        for section in filter(parser.has_section, (f"profile {name}", name)):
            settings |= parser[section]
    return settings


def _issued_by(command: str, profile: str) -> _Issued:
    try:
        arguments = system.command_in(command)
        ran = subprocess.run(
            arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROCESS_TIMEOUT_S, check=True
        )
        return msgspec.json.decode(ran.stdout, type=_Issued)
    except (OSError, ValueError, subprocess.SubprocessError, msgspec.DecodeError):
        raise RemoteError(
            f"the credential_process of the AWS profile {profile!r} gave no key; run it to see why"
        ) from None
