"""Visitors' work on disk: a folder for each browser, within a quota and until it expires.

A visitor's folder holds `KEY.json` for each entry, `files/DIGEST` for each file that the entries use,
`practice` for the moves in exercises, and `lesson` for a lesson that is being built.
"""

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
# The files of the documents that belong to a visitor, and to no entry
PRACTICE = "practice"
LESSON = "lesson"
_DOCUMENTS = (PRACTICE, LESSON)


class Entry(NamedTuple):
    """One piece of stored work, as Recent lists it."""

    key: str
    saved: float  # when it was last written or loaded, in seconds since the epoch
    about: dict[str, Any]  # its revision, link and the parts of its title; empty if the entry is damaged


@dataclass(frozen=True)
class Removal:
    """What deleting one entry means for the others."""

    is_table_shared: bool = False  # Another entry works on the same file, which therefore stays.
    # The entries that lose pins or studies, by key, as they will be afterwards.
    altered: Mapping[str, Work] = field(default_factory=dict)
    n_pins: int = 0  # how many pins they lose together


def _entry_content(work: Work, about: dict[str, Any]) -> bytes:
    return json.dumps(as_document(work) | {"about": about}, ensure_ascii=False).encode()


@contextmanager
def _logging_failure(activity: str) -> Iterator[None]:
    """Log an OSError as a failure of this activity, and carry on after the block."""
    try:
        yield
    except OSError as error:
        log_failure(activity, error)


def _folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _read_stored(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        log_failure("Reading stored work", error)
        raise GainlyError(DAMAGED) from error


def _read_document(path: Path) -> dict[str, Any]:
    """The JSON object in a file. A file that is missing or damaged gives an empty one."""
    with suppress(OSError, ValueError, RecursionError):
        document = json.loads(path.read_bytes())
        if isinstance(document, dict):
            return document
    return {}


def _file_holds(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        return path.read_bytes() == content
    return False


def _remove_unused_files(folder: Path) -> None:
    """Delete the files in a visitor's folder whose digest no entry mentions."""
    all_entries = b"".join(path.read_bytes() for path in folder.glob("*.json"))
    for path in folder.glob("files/*"):
        if path.name.encode() not in all_entries:
            path.unlink()


class Storage:
    """The folder with all visitors' work. Work expires `days` after it was last used."""

    def __init__(
        self, root: Path, days: float = 30, visitor_megabytes: float = 200, total_megabytes: float = 2000
    ) -> None:
        self.root = root
        self.days = days
        self.visitor_megabytes = visitor_megabytes
        self.total_megabytes = total_megabytes
        self._thread_lock = threading.RLock()
        self._last_sweep = -float("inf")
        self._process_lock = FileLock(root / "lock", _SECONDS_TO_WAIT_FOR_THE_LOCK, 0o600, thread_local=False)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Shut out other threads, and other servers on the same folder."""
        with self._thread_lock:
            self.root.mkdir(0o700, parents=True, exist_ok=True)
            with self._process_lock:
                yield

    @property
    def used_bytes(self) -> int:
        """The bytes that all visitors hold together.

        The total is kept in the folder, so that all its servers count alike. Each sweep corrects it.
        """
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
        folder = os.environ.get("GAINLY_STORAGE") or platformdirs.user_data_path("gainly", appauthor=False)
        if not is_storage_on():
            return None
        return cls(
            Path(folder),
            days=host_number("GAINLY_STORAGE_DAYS", 30),
            visitor_megabytes=host_number("GAINLY_STORAGE_MB", 200),
            total_megabytes=host_number("GAINLY_STORAGE_TOTAL_MB", 2000),
        )

    def _sweep_folder(self, folder: Path) -> None:
        """Remove one visitor's expired work, and the whole folder if nothing is left."""
        documents = [folder / name for name in _DOCUMENTS if (folder / name).exists()]
        for path in (*folder.glob("*.json"), *documents):
            with _logging_failure("Removing expired work"):
                if path.stat().st_mtime < time.time() - self.days * DAY:
                    path.unlink()
        is_in_use = any(folder.glob("*.json")) or any(path.exists() for path in documents)
        if is_in_use:
            _remove_unused_files(folder)
        else:
            shutil.rmtree(folder)

    def sweep(self, at_once: bool = False) -> None:
        """Remove what has expired, and count what is left. A folder that fails does not stop the others.

        Unless `at_once` is set, it does nothing within an hour of the last sweep.
        """
        is_due = at_once or time.monotonic() > self._last_sweep + _SECONDS_BETWEEN_SWEEPS
        if not is_due or not self.root.is_dir():
            return
        self._last_sweep = time.monotonic()
        total = 0
        with _logging_failure("Removing expired work"), self.locked():
            for folder in self.root.glob("visitor-*"):
                with _logging_failure("Removing expired work"):
                    self._sweep_folder(folder)
                with suppress(OSError):
                    total += _folder_size(folder)
            self.used_bytes = total

    def of_visitor(self, secret: str) -> "VisitorStorage":
        """One visitor's storage, in a folder whose name does not reveal the secret."""
        self.sweep()
        return VisitorStorage(self, self.root / f"visitor-{hashlib.sha256(secret.encode()).hexdigest()}")


@dataclass(frozen=True)
class VisitorStorage:
    """One browser's folder in the storage, with its entries, their files and its own documents."""

    storage: Storage
    folder: Path

    def _path(self, key: str) -> Path:
        """The file of an entry. A malformed key gets a name that no entry has, never another path."""
        stem = key if re.fullmatch("[0-9a-f]{16}", key) else "none"
        return self.folder / f"{stem}.json"

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Lock the storage, and turn an OSError within the block into a message for the visitor."""
        try:
            with self.storage.locked():
                yield
        except OSError as error:
            log_failure("Storing work", error)
            reason = error.strerror or type(error).__name__
            raise GainlyError(msg("The server's storage failed ({reason}).", reason=reason)) from error

    @contextmanager
    def _changing(self) -> Iterator[int]:
        """Lock the storage for a change, and yield the bytes that the visitor holds before it.

        Afterwards, the total of all visitors is brought up to date.
        """
        with self._locked():
            before = _folder_size(self.folder)
            try:
                yield before
            finally:
                self.storage.used_bytes += _folder_size(self.folder) - before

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
        entries = []
        with suppress(OSError):
            for path in self.folder.glob("*.json"):
                about = _read_document(path).get("about")
                if not isinstance(about, dict):
                    about = {}
                entries.append(Entry(path.stem, path.stat().st_mtime, about))
        return sorted(entries, key=lambda entry: -entry.saved)

    def revision(self, key: str) -> object:
        """The token from an entry's last save, which tells whether another tab has saved it since."""
        about = _read_document(self._path(key)).get("about")
        return about.get("revision") if isinstance(about, dict) else None

    def load(self, key: str) -> tuple[Work, object]:
        """Return the stored work and its revision. Loading it puts off its expiry."""
        with self._locked():
            work = self._read_work(key)
            with suppress(OSError):
                self._path(key).touch()
            return work, self.revision(key)

    def _check_room(self, held: int, added: int, is_new_entry: bool) -> None:
        """Refuse `added` more bytes, beside the `held` ones, if that breaks a quota or a limit."""
        storage = self.storage
        if is_new_entry:
            n_entries = len(list(self.folder.glob("*.json")))
            limits.STORED_ENTRIES.check(n_entries + 1)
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

    def _files_to_write(self, work: Work, old_content: bytes) -> dict[Path, bytes]:
        """The work's files that the storage lacks, by path. `old_content` is the entry that it replaces."""
        to_write = {}
        for file in work.sources:
            if is_built_in(file):  # A course's table is stored, since a teacher may change it.
                continue
            path = self.folder / "files" / file.digest
            was_in_entry = file.digest.encode() in old_content
            # A file that is new to the entry is compared byte for byte, which heals a damaged copy.
            is_stored = path.exists() if was_in_entry else _file_holds(path, file.content)
            if not is_stored:
                to_write[path] = file.content
        return to_write

    def save(self, key: str | None, revision: object, work: Work, about: dict[str, Any]) -> str | None:
        """Write over the entry that a tab last saw at `revision`, and return the key that holds the work.

        Without a key, or if another tab has written the entry since, the work gets a new entry. If the entry
        was deleted, write nothing and return None.
        """
        content = _entry_content(work, about)
        limits.WORK_BYTES.check(len(content))
        with self._changing() as held:
            if key and not self.has(key):
                return None
            if not key or self.revision(key) != revision:
                key = secrets.token_hex(8)
            path = self._path(key)
            old_content = path.read_bytes() if path.exists() else b""
            new_files = self._files_to_write(work, old_content)
            added = len(content) - len(old_content)
            for file_path, file_content in new_files.items():
                old_size = file_path.stat().st_size if file_path.exists() else 0
                added += len(file_content) - old_size
            self._check_room(held, added, is_new_entry=not old_content)
            try:
                self._write(new_files | {path: content})  # The files come first, so an entry never lacks one.
            finally:
                if new_files:
                    _remove_unused_files(self.folder)
        return key

    @property
    def has_documents(self) -> bool:
        return any(map(self.document, _DOCUMENTS))

    def document(self, name: str) -> dict[str, Any]:
        """Read `PRACTICE` or `LESSON`. One that was never stored is empty."""
        return _read_document(self.folder / name)

    def save_document(self, name: str, updated: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Replace a stored document by what `updated` makes of it, all under the lock."""
        with self._changing() as held:
            content = json.dumps(updated(self.document(name))).encode()
            path = self.folder / name
            replaced = path.stat().st_size if path.exists() else 0
            self._check_room(held, len(content) - replaced, is_new_entry=False)
            self._write({path: content})

    def has_file(self, digest: str) -> bool:
        return (self.folder / "files" / digest).exists()

    def _read_work(self, key: str) -> Work:
        return parse_work(
            _read_stored(self._path(key)), lambda digest: _read_stored(self.folder / "files" / digest)
        )

    def _readable_work(self) -> dict[str, Work]:
        work_by_key = {}
        for entry in self.entries():
            with suppress(GainlyError):
                work_by_key[entry.key] = self._read_work(entry.key)
        return work_by_key

    def removal(self, key: str) -> Removal:
        """Work out what removing an entry would delete, without deleting anything."""
        others = self._readable_work()
        work = others.pop(key, None)
        if work is None:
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
        is_table_shared = table.digest in in_use and not table.is_bundled
        return Removal(is_table_shared, altered, n_pins)

    def remove(self, key: str) -> None:
        """Delete an entry with its files, and the pins that other entries have made on those files."""
        with self._changing():
            for other_key, work in self.removal(key).altered.items():
                path = self._path(other_key)
                saved = path.stat().st_mtime
                self._write({path: _entry_content(work, _read_document(path).get("about", {}))})
                os.utime(path, (saved, saved))
            self._path(key).unlink(missing_ok=True)
            _remove_unused_files(self.folder)

    def forget(self) -> None:
        """Delete everything that is stored for this visitor."""
        with self._changing(), suppress(FileNotFoundError):
            shutil.rmtree(self.folder)
