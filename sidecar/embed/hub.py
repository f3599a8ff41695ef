"""Fetching files from Hugging Face, or the mirror that `HF_ENDPOINT` names, into its cache."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sidecar.embed.files import TOKENIZER
from sidecar.model.errors import ModelUnavailable

# A mirror says either of a file that it does not carry, and without the hub's own error code.
_ABSENT = (403, 404)


@contextmanager
def opened(
    repository: str, on_progress: Callable[[int, int], None], *, is_public: bool
) -> Iterator["Repository"]:
    """Whatever fails in the block leaves it as `ModelUnavailable`."""
    # The hub's client would refuse too, but only once it has been imported.
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise ModelUnavailable(f"cannot download {repository}: HF_HUB_OFFLINE is set")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        source = Repository(repository, on_progress, token=False if is_public else None)
        # One try first: offline, a download would spend half a minute on retries before it said so.
        if not source.has(TOKENIZER):
            raise ModelUnavailable(
                f"cannot download {repository}: the hub offers no {TOKENIZER} by that name"
            )
        yield source
    except ModelUnavailable:
        raise
    except Exception as error:  # The hub's client passes on those of HTTP, TLS and the file system.
        cause = str(error.__cause__ or error).strip().splitlines()[:1] or [type(error).__name__]
        raise ModelUnavailable(f"cannot download {repository}: {cause[0][:200]}") from error


class Repository:
    def __init__(self, name: str, on_progress: Callable[[int, int], None], token: bool | None) -> None:
        self._name, self._on_progress, self._token = name, on_progress, token

    def has(self, filename: str) -> bool:
        from huggingface_hub import get_hf_file_metadata, hf_hub_url
        from huggingface_hub.errors import GatedRepoError, HfHubHTTPError

        try:
            get_hf_file_metadata(hf_hub_url(self._name, filename), token=self._token, timeout=10)
        except HfHubHTTPError as error:
            if error.response.status_code in _ABSENT and not isinstance(error, GatedRepoError):
                return False
            raise
        return True

    def fetch(self, filename: str) -> Path:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        on_progress = self._on_progress

        class Progress(tqdm):  # type: ignore[type-arg]
            def __init__(self, **options: Any) -> None:
                super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                on_progress(int(self.n), int(self.total or 0))

        return Path(hf_hub_download(self._name, filename, tqdm_class=Progress, token=self._token))
