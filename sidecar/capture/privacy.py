"""Which files are never captured, going by their names."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

MIRROR = ".sidecar"
"""The names of its files hold memories' words, which must stay forgettable."""
NOT_THE_MIRROR = ("--", f":(exclude){MIRROR}")

_SECRET_NAMES = (
    ".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".flaskenv", ".dev.vars*",
    ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
    "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.tfvars", "*.tfstate*",
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "credentials", "credentials.json",
    "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml",
)  # fmt: skip
_SECRET_FOLDERS = frozenset({".git", ".ssh", ".aws", ".gnupg", ".env", MIRROR})


def is_private(file: str, exclude: Sequence[str]) -> bool:
    """Whether a relative path names a file of secrets, or one that the user excluded."""
    path = PurePosixPath(file)
    name = path.name.lower()
    if _SECRET_FOLDERS.intersection(path.parts[:-1]) or any(
        fnmatchcase(name, glob) for glob in _SECRET_NAMES
    ):
        return True
    spellings = [file, *path.parts, *map(str, path.parents[:-1])]
    return any(fnmatchcase(spelling, glob.strip("/")) for glob in exclude for spelling in spellings)
