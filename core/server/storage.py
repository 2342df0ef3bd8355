"""Visitors' work on disk: a folder for each browser, within a quota and until it expires."""

import hashlib
import json
import os
import re
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from filelock import FileLock

from gainly.core.host.log import log_failure
from gainly.core.host.settings import MEGABYTE, host_number
from gainly.core.i18n.messages import msg
from gainly.core.server.secret import is_storage_on
from gainly.core.support import files, limits
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import DAY
from gainly.core.workbench.opening.samples import is_built_in
from gainly.core.workbench.saving.saved_work import DAMAGED, Work, as_document, parse_work

_SECONDS_BETWEEN_SWEEPS = 3600
_SECONDS_TO_WAIT_FOR_THE_LOCK = 30
_PRACTICE = "practice"


class Entry(NamedTuple):
    key: str
    saved: float
    about: dict[str, Any]  # It is empty if the entry is damaged.


@dataclass(frozen=True)
class Removal:
    """What deleting one entry means for the others."""

    is_table_shared: bool = False  # Another entry works on the same file, which therefore stays.
    altered: Mapping[str, Work] = field(default_factory=dict)  # those that lose pins or studies, by key
    n_pins: int = 0


def _content(work: Work, about: dict[str, Any]) -> bytes:
    return json.dumps(as_document(work) | {"about": about}, ensure_ascii=False).encode()


@contextmanager
def _logging_failure(work: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log_failure(work, error)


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


def _holds(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        return path.read_bytes() == content
    return False


def _remove_unused_files(folder: Path) -> None:
    texts = b"".join(path.read_bytes() for path in folder.glob("*.json"))
    for path in folder.glob("files/*"):
        if path.name.encode() not in texts:
            path.unlink()


class Storage:
    def __init__(
        self, root: Path, days: float = 30, visitor_megabytes: float = 200, total_megabytes: float = 2000
    ) -> None:
        self.root = root
        self.days = days
        self.visitor_megabytes = visitor_megabytes
        self.total_megabytes = total_megabytes
        self._threads = threading.RLock()
        self._swept = -float("inf")
        self._processes = FileLock(root / "lock", _SECONDS_TO_WAIT_FOR_THE_LOCK, 0o600, thread_local=False)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Shut out other threads, and other servers on the same folder."""
        with self._threads:
            self.root.mkdir(0o700, parents=True, exist_ok=True)
            with self._processes:
                yield

    @property
    def used_bytes(self) -> int:
        """The total is kept in the folder, so that all its servers count alike. Each sweep corrects it."""
        with suppress(OSError, ValueError):
            return int((self.root / "used-bytes").read_bytes())
        return 0

    @used_bytes.setter
    def used_bytes(self, total: int) -> None:
        with suppress(OSError):
            (self.root / "used-bytes").touch(0o600)
            (self.root / "used-bytes").write_text(str(total))

    @classmethod
    def of_the_host(cls) -> "Storage | None":
        """The storage that the host's environment sets up, or None if the host has turned it off."""
        folder = os.environ.get("GAINLY_STORAGE") or platformdirs.user_data_path("gainly", False)
        usual = {"DAYS": 30, "MB": 200, "TOTAL_MB": 2000}
        settings = (host_number(f"GAINLY_STORAGE_{name}", number) for name, number in usual.items())
        return cls(Path(folder), *settings) if is_storage_on() else None

    def _sweep_one(self, folder: Path) -> None:
        for path in (*folder.glob("*.json"), *folder.glob(_PRACTICE)):
            with _logging_failure("Removing expired work"):
                if path.stat().st_mtime < time.time() - self.days * DAY:
                    path.unlink()
        is_in_use = any(folder.glob("*.json")) or (folder / _PRACTICE).exists()
        _remove_unused_files(folder) if is_in_use else shutil.rmtree(folder)

    def sweep(self, at_once: bool = False) -> None:
        """Remove what has expired, and count what is left. A folder that fails does not stop the others."""
        if (
            not (at_once or time.monotonic() > self._swept + _SECONDS_BETWEEN_SWEEPS)
            or not self.root.is_dir()
        ):
            return
        self._swept = time.monotonic()
        total = 0
        with _logging_failure("Removing expired work"), self.locked():
            for folder in self.root.glob("visitor-*"):
                with _logging_failure("Removing expired work"):
                    self._sweep_one(folder)
                with suppress(OSError):
                    total += _size(folder)
            self.used_bytes = total

    def of_visitor(self, secret: str) -> "VisitorStorage":
        """One visitor's storage, in a folder whose name does not reveal the secret."""
        self.sweep()
        return VisitorStorage(self, self.root / f"visitor-{hashlib.sha256(secret.encode()).hexdigest()}")


@dataclass(frozen=True)
class VisitorStorage:
    storage: Storage
    folder: Path

    def _path(self, key: str) -> Path:
        return self.folder / f"{key if re.fullmatch('[0-9a-f]{16}', key) else 'none'}.json"

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with self.storage.locked():
                yield
        except OSError as error:
            log_failure("Storing work", error)
            reason = error.strerror or type(error).__name__
            raise GainlyError(msg("The server's storage failed ({reason}).", reason=reason)) from error

    @contextmanager
    def _changing(self) -> Iterator[int]:
        """Give the bytes that the visitor holds, and keep the total up to date."""
        with self._locked():
            before = _size(self.folder)
            try:
                yield before
            finally:
                self.storage.used_bytes += _size(self.folder) - before

    def _write(self, contents: Mapping[Path, bytes]) -> None:
        for folder in (self.folder, self.folder / "files"):
            folder.mkdir(0o700, exist_ok=True)
        try:
            for path, content in contents.items():
                files.write_whole(path, content, 0o600)
        except GainlyError as error:
            raise error.__cause__ or error from None  # Its message would name the server's folder.

    def has(self, key: str) -> bool:
        return self._path(key).exists()

    def entries(self) -> list[Entry]:
        """The visitor's stored entries, the latest first."""
        found = []
        with suppress(OSError):
            for path in self.folder.glob("*.json"):
                about = _document(path).get("about")
                found.append(Entry(path.stem, path.stat().st_mtime, about if isinstance(about, dict) else {}))
        return sorted(found, key=lambda entry: -entry.saved)

    def revision(self, key: str) -> object:
        about = _document(self._path(key)).get("about")
        return about.get("revision") if isinstance(about, dict) else None

    def load(self, key: str) -> tuple[Work, object]:
        """Return the stored work and its revision. Loading it puts off its expiry."""
        with self._locked():
            work = self._work(key)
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

    def save(self, key: str | None, revision: object, work: Work, about: dict[str, Any]) -> str | None:
        """Write over the entry that a tab last saw at `revision`, and return its key.

        If another tab has written it since, this one gets a new entry. If it was deleted, nothing is written.
        """
        content = _content(work, about)
        limits.WORK_BYTES.check(len(content))
        with self._changing() as held:
            if key and not self.has(key):
                return None
            key = key if key and self.revision(key) == revision else secrets.token_hex(8)
            path = self._path(key)
            replaced = path.read_bytes() if path.exists() else b""
            uploads = {
                self.folder / "files" / file.digest: file.content
                for file in work.sources
                if not is_built_in(file)  # A teacher may change a course's table.
            }
            # A file that is new to the entry is compared byte for byte, which heals a damaged copy.
            new = {
                place: upload
                for place, upload in uploads.items()
                if not (place.exists() if place.name.encode() in replaced else _holds(place, upload))
            }
            added = sum(
                len(upload) - (place.stat().st_size if place.exists() else 0) for place, upload in new.items()
            )
            self._check_room(held, added + len(content) - len(replaced), not replaced)
            try:
                self._write(new | {path: content})  # The files come first, so an entry never lacks one.
            finally:
                if new:
                    _remove_unused_files(self.folder)
        return key

    @property
    def practice(self) -> dict[str, Any]:
        return _document(self.folder / _PRACTICE)

    def save_practice(self, updated: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        with self._changing() as held:
            content = json.dumps(updated(self.practice)).encode()
            self._check_room(held, len(content), False)
            self._write({self.folder / _PRACTICE: content})

    def has_file(self, digest: str) -> bool:
        return (self.folder / "files" / digest).exists()

    def _work(self, key: str) -> Work:
        return parse_work(_stored(self._path(key)), lambda digest: _stored(self.folder / "files" / digest))

    def _readable_work(self) -> dict[str, Work]:
        found = {}
        for entry in self.entries():
            with suppress(GainlyError):
                found[entry.key] = self._work(entry.key)
        return found

    def removal(self, key: str) -> Removal:
        """Work out what removing an entry would delete, without deleting anything."""
        others = self._readable_work()
        if (work := others.pop(key, None)) is None:
            return Removal()
        in_use = {file.digest for other in others.values() for file in other.own_files}
        deleted = {file.digest for file in work.own_files if not is_built_in(file)} - in_use
        altered = {}
        n_pins = 0
        for other_key, other in others.items():
            if deleted.intersection(file.digest for file in other.sources):
                altered[other_key] = replace(other, table=other.table.without_files(deleted))
                n_pins += len(other.table.pins) - len(altered[other_key].table.pins)
        table = work.current.source
        return Removal(table.digest in in_use and not table.is_bundled, altered, n_pins)

    def remove(self, key: str) -> None:
        """Delete an entry with its files, and the pins that other entries have made on those files."""
        with self._changing():
            for other_key, work in self.removal(key).altered.items():
                path = self._path(other_key)
                saved = path.stat().st_mtime
                self._write({path: _content(work, _document(path).get("about", {}))})
                os.utime(path, (saved, saved))
            self._path(key).unlink(missing_ok=True)
            _remove_unused_files(self.folder)

    def forget(self) -> None:
        with self._changing(), suppress(FileNotFoundError):
            shutil.rmtree(self.folder)
