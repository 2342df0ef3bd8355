"""A file as Gainly holds it: in memory while it is read, and on the disk while it only waits."""

import hashlib
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO

from gainly.core.support import files, limits
from gainly.core.support.errors import errors_naming_file
from gainly.core.support.lazy import cached_property

_FEWEST_BYTES_SET_ASIDE = 2_000_000  # A smaller file is not worth an open file of the system's.


class Source:
    """A file. It is known by its name and the digest of its bytes."""

    def __init__(self, name: str, content: bytes, is_bundled: bool = False) -> None:
        self.name = name
        self.is_bundled = is_bundled  # An upload is never a sample, even with a sample's name and bytes.
        self.size = len(content)
        self._kept: bytes | IO[bytes] = content
        self._lock = threading.Lock()

    @classmethod
    def at(cls, path: files.FilePath, limit: limits.Limit = limits.BYTES) -> "Source":
        with errors_naming_file(str(path)):
            return cls(Path(path).name, files.read_bytes(path, limit))

    @property
    def content(self) -> bytes:
        with self._lock:
            if isinstance(self._kept, bytes):
                return self._kept
            self._kept.seek(0)
            return self._kept.read()

    @property
    def bytes_in_memory(self) -> int:
        return self.size if isinstance(self._kept, bytes) else 0

    def set_aside(self) -> None:
        """Move a large file's bytes to the disk, unless that fails.

        The temporary file has no name, and the system removes it with this object or with the process.
        """
        if self.bytes_in_memory < _FEWEST_BYTES_SET_ASIDE:
            return
        _ = self.digest
        with self._lock, suppress(OSError):
            if isinstance(self._kept, bytes):
                self._kept = self._written_to_disk(self._kept)

    def _written_to_disk(self, content: bytes) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="gainly-")  # noqa: SIM115 It stays open while this object lives.
        close = weakref.finalize(self, file.close)
        try:
            file.write(content)
            file.flush()
        except OSError:
            close()
            raise
        return file

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def cache_key(self) -> tuple[str, str, bool]:
        return self.name, self.digest, self.is_bundled

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and self.cache_key == other.cache_key

    def __hash__(self) -> int:
        return hash(self.cache_key)

    def __repr__(self) -> str:
        return f"Source({self.name!r})"
