"""Visitors' work on disk: a folder for each browser, within a quota and until it expires."""

import hashlib
import json
import os
import re
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from gainly.core.host.log import log_failure
from gainly.core.host.settings import MEGABYTE, host_number
from gainly.core.i18n.messages import msg
from gainly.core.server.secret import is_storage_on
from gainly.core.support import files, limits
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import DAY
from gainly.core.workbench.saved_work import DAMAGED, Work, as_document, parse_work

_SECONDS_BETWEEN_SWEEPS = 3600


class Entry(NamedTuple):
    key: str
    saved: float
    about: dict[str, Any]  # It is empty if the entry is damaged.


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _stored(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        log_failure("Reading stored work", error)
        raise GainlyError(DAMAGED) from error


def _document(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(document := json.loads(path.read_bytes()), dict):
            return document
    return {}


def _remove_unused_files(folder: Path) -> None:
    texts = b"".join(path.read_bytes() for path in folder.glob("*.json"))
    for path in folder.glob("files/*"):
        if path.name.encode() not in texts:
            path.unlink()


class Storage:
    def __init__(
        self, root: Path, days: float = 30, visitor_megabytes: float = 200, total_megabytes: float = 2000
    ) -> None:
        self.root, self.days, self.visitor_megabytes, self.total_megabytes = (
            root,
            days,
            visitor_megabytes,
            total_megabytes,
        )
        self.lock, self.used_bytes, self._swept = threading.RLock(), 0, -float("inf")

    @classmethod
    def of_the_host(cls) -> "Storage | None":
        """None if the host has turned it off."""
        folder = os.environ.get("GAINLY_STORAGE") or platformdirs.user_data_path("gainly", False)
        usual = {"DAYS": 30, "MB": 200, "TOTAL_MB": 2000}
        settings = (host_number(f"GAINLY_STORAGE_{name}", number) for name, number in usual.items())
        return cls(Path(folder), *settings) if is_storage_on() else None

    def sweep(self, at_once: bool = False) -> None:
        """Remove what has expired, and count what is left. Only visitors' folders are touched."""
        with self.lock, suppress(OSError):
            if not at_once and time.monotonic() < self._swept + _SECONDS_BETWEEN_SWEEPS:
                return
            self._swept, self.used_bytes = time.monotonic(), 0
            for folder in self.root.glob("visitor-*"):
                for path in folder.glob("*.json"):
                    if path.stat().st_mtime < time.time() - self.days * DAY:
                        path.unlink()
                _remove_unused_files(folder) if any(folder.glob("*.json")) else shutil.rmtree(folder)
                self.used_bytes += _size(folder)

    def of_visitor(self, secret: str) -> "VisitorStorage":
        """The folder's name does not give the secret away."""
        self.sweep()
        return VisitorStorage(self, self.root / f"visitor-{hashlib.sha256(secret.encode()).hexdigest()}")


@dataclass(frozen=True)
class VisitorStorage:
    storage: Storage
    folder: Path

    def _path(self, key: str) -> Path:
        return self.folder / f"{key if re.fullmatch('[0-9a-f]{16}', key) else 'none'}.json"

    @contextmanager
    def _changing(self) -> Iterator[int]:
        """It gives the bytes that the visitor holds, and keeps the total up to date."""
        with self.storage.lock:
            try:
                before = _size(self.folder)
                try:
                    yield before
                finally:
                    self.storage.used_bytes += _size(self.folder) - before
            except OSError as error:
                log_failure("Storing work", error)
                raise GainlyError(
                    msg("The server's storage failed ({reason}).", reason=error.strerror)
                ) from error

    def entries(self) -> list[Entry]:
        """From the latest back."""
        found = []
        with self.storage.lock, suppress(OSError):
            for path in self.folder.glob("*.json"):
                about = _document(path).get("about")
                found.append(Entry(path.stem, path.stat().st_mtime, about if isinstance(about, dict) else {}))
        return sorted(found, key=lambda entry: -entry.saved)

    def revision(self, key: str) -> object:
        about = _document(self._path(key)).get("about")
        return about.get("revision") if isinstance(about, dict) else None

    def load(self, key: str) -> tuple[Work, object]:
        """With its revision. Opening it puts off its expiry."""
        with self.storage.lock:
            work = parse_work(
                _stored(self._path(key)), lambda digest: _stored(self.folder / "files" / digest)
            )
            with suppress(OSError):
                self._path(key).touch()
            return work, self.revision(key)

    def _check_room(self, held: int, added: int, is_new: bool) -> None:
        storage = self.storage
        limits.STORED_ENTRIES.check(is_new and len(list(self.folder.glob("*.json"))) + 1)
        if added > 0 and held + added > storage.visitor_megabytes * MEGABYTE:
            raise GainlyError(
                msg(
                    "It would be over your quota of {most} MB. Remove older work under “Recent”.",
                    most=storage.visitor_megabytes,
                )
            )
        if added > 0 and storage.used_bytes + added > storage.total_megabytes * MEGABYTE:
            log_failure("Storing work", "the quota of all visitors is used up")
            raise GainlyError(msg("The server's storage is full."))

    def save(self, key: str, work: Work, about: dict[str, Any]) -> None:
        """The files come first, so an entry never names one that is not there."""
        content, path = (
            json.dumps(as_document(work) | {"about": about}, ensure_ascii=False).encode(),
            self._path(key),
        )
        limits.WORK_BYTES.check(len(content))
        with self._changing() as held:
            uploads = {
                self.folder / "files" / own.digest: own.content for own in work.sources if not own.is_bundled
            }
            new = {
                place: own
                for place, own in uploads.items()
                if not place.exists() or place.stat().st_size != len(own)
            }
            replaced = path.stat().st_size if path.exists() else 0
            self._check_room(held, sum(map(len, new.values())) + len(content) - replaced, not replaced)
            for folder in (self.storage.root, self.folder, self.folder / "files"):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            try:
                for place, own in (new | {path: content}).items():
                    files.write_whole(place, own, 0o600)
            except GainlyError as error:
                raise error.__cause__ or error from None  # Its message would name the server's folder.
            finally:
                if new:
                    _remove_unused_files(self.folder)

    def remove(self, key: str) -> None:
        with self._changing():
            self._path(key).unlink(missing_ok=True)
            _remove_unused_files(self.folder)

    def forget(self) -> None:
        with self._changing(), suppress(FileNotFoundError):
            shutil.rmtree(self.folder)
