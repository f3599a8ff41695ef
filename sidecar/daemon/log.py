"""The daemon's log: small, rotated, and free of what people wrote."""

import logging
from logging.handlers import RotatingFileHandler

from sidecar.client.home import Home
from sidecar.client.redaction import redact

_MAX_BYTES = 2**20


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def start_logging(home: Home) -> None:
    handler = RotatingFileHandler(
        home.log, maxBytes=_MAX_BYTES, backupCount=2, encoding="utf-8", errors="backslashreplace"
    )
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    # Only sidecar's own: pygls and the MCP SDK quote whole messages in their errors.
    handler.addFilter(logging.Filter("sidecar"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("sidecar").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A full disk must not fail a request twice.
