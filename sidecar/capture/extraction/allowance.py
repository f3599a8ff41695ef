"""The tokens that a language model has been given today."""

import threading
from collections.abc import Callable
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec

from sidecar.model.errors import StoreError
from sidecar.store.files import write_atomically


class Spending(msgspec.Struct, frozen=True):
    day: date
    tokens: int


class Allowance:
    """A call's greatest cost is set aside first, so that neither a crash nor two calls can pass the cap."""

    def __init__(self, path: Path, now: Callable[[], datetime]) -> None:
        self._path = path
        self._now = now
        self._lock = threading.Lock()

    def reserve(self, tokens: int, *, cap: int) -> Spending | None:
        """None if they do not fit."""
        with self._lock:
            spent = self._today()
            if spent.tokens + tokens > cap:
                return None
            self._write(Spending(spent.day, spent.tokens + tokens))
            return Spending(spent.day, tokens)

    def settle(self, reserved: Spending, *, used_tokens: int) -> None:
        with self._lock:
            spent = self._today()
            if spent.day == reserved.day:
                self._write(Spending(spent.day, max(0, spent.tokens - reserved.tokens) + used_tokens))

    def _today(self) -> Spending:
        nothing = Spending(self._now().astimezone(UTC).date(), 0)
        try:
            spent = msgspec.json.decode(self._path.read_bytes(), type=Spending)
        except FileNotFoundError:
            return nothing
        except OSError as error:
            raise StoreError(f"cannot read {self._path}: {error.strerror}") from error
        except (msgspec.DecodeError, UnicodeError):
            raise StoreError(f"{self._path} is damaged; delete it to start today's count again") from None
        return spent if spent.day == nothing.day else nothing

    def _write(self, spent: Spending) -> None:
        write_atomically(self._path, msgspec.json.encode(spent))
