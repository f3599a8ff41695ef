"""Background jobs that failed: each is reported, and tried again later. None ends the daemon."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sidecar.model.errors import BUG_MESSAGE, SidecarError

_RETRY_S = 30.0
_log = logging.getLogger(__name__)

Job = tuple[str | None, object]
"""A project, if it is about one, and what is being done."""


class Failures:
    def __init__(self) -> None:
        self._failures: dict[Job, tuple[float, str]] = {}

    @property
    def problems(self) -> list[str]:
        """Why each job that has not succeeded since last failed."""
        return [problem for _, problem in list(self._failures.values())]

    def may_try(self, job: Job) -> bool:
        return time.monotonic() >= self._failures.get(job, (0.0, ""))[0]

    def drop(self, is_obsolete: Callable[[Job], bool]) -> None:
        for job in filter(is_obsolete, list(self._failures)):
            self._failures.pop(job, None)

    @contextmanager
    def guarding(self, job: Job) -> Iterator[None]:
        try:
            yield
        except (SidecarError, OSError) as error:
            if str(error) != self._failures.get(job, (0.0, ""))[1]:
                _log.error("background work failed: %s", error)
            self._failures[job] = time.monotonic() + _RETRY_S, str(error)
        except Exception:
            _log.exception("background work failed")
            self._failures[job] = time.monotonic() + _RETRY_S, f"background work failed: {BUG_MESSAGE}"
        else:
            self._failures.pop(job, None)


@contextmanager
def logging_bugs() -> Iterator[None]:
    """Around work for one editor that runs in a task which all of them share."""
    try:
        yield
    except (SidecarError, OSError) as error:
        _log.error("work for an editor failed: %s", error)
    except Exception:
        _log.exception("work for an editor failed")
