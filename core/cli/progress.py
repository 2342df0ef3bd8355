"""Show at a terminal how far long work has come, and how long it will still take."""

import shutil
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

import click

from gainly.core.export.text import one_line
from gainly.core.i18n.messages import Message, msg
from gainly.core.support.progress import Notice, Progress

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_REPORTS = 0.2


def _time_left(seconds: float) -> Message:
    if seconds < 90:
        return msg("about {seconds} s left", seconds=max(round(seconds), 1))
    return msg("about {minutes} min left", minutes=round(seconds / 60))


class _StatusLine:
    """One line on standard error, which each report writes over."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._width = 0
        self._step = "", 0.0, 0.0  # what is being done, and the time and the share at which that began

    def write(self, text: str) -> None:
        """Spaces wipe the old line, since Windows' older console knows no escape codes."""
        room = shutil.get_terminal_size().columns - 2
        line = ""
        width = 0
        for letter in text:
            if width < room:
                line = line + letter
                width = width + 1 + (unicodedata.east_asian_width(letter) in "WF")
        if width or self._width:
            click.echo(f"\r{line}{' ' * (self._width - width)}\r", nl=False, err=True)
        self._width = width

    def report(self, share_done: float, doing: Message) -> None:
        now = time.monotonic()
        if isinstance(doing, Notice):
            self.write("")
            click.echo(str(doing), err=True)
            return
        if doing.template != self._step[0] or share_done < self._step[2]:
            self._step = doing.template, now, share_done
        if now < self._due or not sys.stderr.isatty():
            return
        self._due, seconds, gained = (
            now + _SECONDS_BETWEEN_REPORTS,
            now - self._step[1],
            share_done - self._step[2],
        )
        if gained > 0 and share_done < 1:
            left = _time_left(seconds / gained * (1 - share_done))
            doing = msg("{doing} ({share:.0%}, {left})", doing=doing, share=share_done, left=left)
        self.write(one_line(str(doing)))


@contextmanager
def showing_progress() -> Iterator[Progress]:
    line = _StatusLine()
    try:
        yield line.report
    finally:
        line.write("")
