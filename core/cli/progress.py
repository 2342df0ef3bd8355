"""Show at a terminal how far long work has come, and how long it will still take."""

import shutil
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import click

from gainly.core.i18n.messages import Message, msg
from gainly.core.support.lines import one_line
from gainly.core.support.progress import Notice, Progress

_QUIET_SECONDS = 1.0  # Work that ends sooner shows no progress.
_SECONDS_BETWEEN_REPORTS = 0.2


def _time_left(seconds: float) -> Message:
    if seconds < 90:
        return msg("about {seconds} s left", seconds=max(round(seconds), 1))
    return msg("about {minutes} min left", minutes=round(seconds / 60))


def _letter_width(letter: str) -> int:
    """The terminal columns that a letter takes. Wide and full-width ones, as in Chinese, take two."""
    return 2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1


class _Step(NamedTuple):
    """The step of the work that is under way. The time left is estimated from its pace."""

    template: str  # of the message that says what is being done
    start_time: float
    start_share: float


class _StatusLine:
    """One line on standard error, which each report writes over."""

    def __init__(self) -> None:
        self._next_report_time = time.monotonic() + _QUIET_SECONDS
        self._width = 0  # of the line that is shown, in terminal columns
        self._step = _Step("", 0.0, 0.0)

    def write(self, text: str) -> None:
        """Replace the line with a text, cut to the terminal's width.

        Spaces wipe the old line, since Windows' older console knows no escape codes.
        """
        room = shutil.get_terminal_size().columns - 2
        line = ""
        width = 0
        for letter in text:
            if width < room:
                line += letter
                width += _letter_width(letter)
        if width or self._width:
            click.echo(f"\r{line}{' ' * (self._width - width)}\r", nl=False, err=True)
        self._width = width

    def report(self, share_done: float, doing: Message) -> None:
        now = time.monotonic()
        if isinstance(doing, Notice):
            self.write("")
            click.echo(str(doing), err=True)
            return
        if doing.template != self._step.template or share_done < self._step.start_share:
            self._step = _Step(doing.template, now, share_done)
        if now < self._next_report_time or not sys.stderr.isatty():
            return
        self._next_report_time = now + _SECONDS_BETWEEN_REPORTS
        seconds = now - self._step.start_time
        share_gained = share_done - self._step.start_share
        if share_gained > 0 and share_done < 1:
            left = _time_left(seconds / share_gained * (1 - share_done))
            doing = msg("{doing} ({share:.0%}, {left})", doing=doing, share=share_done, left=left)
        self.write(one_line(str(doing)))


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Yield a listener that shows progress on standard error, and wipe its line afterwards."""
    line = _StatusLine()
    try:
        yield line.report
    finally:
        line.write("")
