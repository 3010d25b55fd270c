"""The rotating log."""

import io
import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from linkcode_tui.wire.redaction import redacted


class _PrivateLog(RotatingFileHandler):
    """A log that only its owner can read, without API keys. It is created on the first entry."""

    def _open(self) -> io.TextIOWrapper:
        file = Path(self.baseFilename)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        return super()._open()

    def format(self, record: logging.LogRecord) -> str:
        return redacted(super().format(record))


def log_to(file: Path) -> None:
    """Send all logging there; on the terminal it would corrupt the screen."""
    handler = _PrivateLog(file, maxBytes=2 << 20, backupCount=2, encoding="utf-8", delay=True)
    layout = "%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"
    logging.basicConfig(handlers=[handler], format=layout, level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.raiseExceptions = False
