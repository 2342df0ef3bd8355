"""One visitor's state. A change is only wished for at first, and becomes the state once it has trained."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from gainly.core import limits
from gainly.core.errors import GainlyError, explained, quoted
from gainly.core.learned import Learned
from gainly.core.memo import Memo
from gainly.core.progress import Progress, silently
from gainly.core.reading.sheet import Source
from gainly.core.recipe import NodePath, Read, Recipe, changed
from gainly.core.scoring.comparing import Pin
from gainly.core.scoring.run import Run, Setup, run
from gainly.core.workbench.editing import Changes
from gainly.core.workbench.samples import FIRST_SAMPLE, Sample, sample_of

_UNDO_STEPS = 200
Outcome = tuple[Run, list[str]]


@dataclass(frozen=True, eq=False)
class Wish:
    make: Callable[[Progress], Outcome]
    setup: Setup | None = None  # if it is known before training, so that a further change can build on it
    step: Literal["change", "undo", "redo"] = "change"
    refused: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Refused:
    """An upload that gave no tree, kept so that it can be read in another way."""

    source: Source
    read: Read
    names: list[str]  # of its columns, if it got that far


class Bench:
    def __init__(self, memo: Memo) -> None:
        self.memo = memo
        self.run = run(FIRST_SAMPLE.setup, memo)
        self.previous: Pin | None = None  # the run before the last change
        self.problem: str | None = None
        self.notices: list[str] = []
        self.refused: Refused | None = None
        self.pins: dict[str, Pin] = {}
        self.selected: NodePath = ()
        self.model: tuple[str, Learned] | None = None  # a model file, with its name
        self.view: dict[str, Any] = {}  # what the pages remember about this table
        self._past: deque[Setup] = deque(maxlen=_UNDO_STEPS)
        self._future: list[Setup] = []
        self.wish: Wish | None = None
        # A recipe or a test table may be given before the table that it belongs to.
        self.early_recipe: Recipe | None = None
        self.early_test: Source | None = None

    @property
    def sample(self) -> Sample | None:
        return sample_of(self.run.setup.source)

    @property
    def setup(self) -> Setup:
        """With any change that is still training."""
        return (self.wish and self.wish.setup) or self.run.setup

    @property
    def recipe(self) -> Recipe:
        return self.setup.recipe

    @property
    def is_settled(self) -> bool:
        return self.wish is None

    @property
    def is_reading(self) -> bool:
        return self.wish is not None and self.wish.setup is None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Turn bad input into the problem to show."""
        self.problem = None
        try:
            yield
        except (GainlyError, MemoryError) as error:
            self.problem = explained(error)

    def want(self, setup: Setup, **details: Any) -> None:
        self.wish = Wish(lambda progress: (run(setup, self.memo, progress), []), setup, **details)

    def change(self, changes: Changes) -> None:
        if self.is_reading and (reading := self.wish):

            def make(progress: Progress) -> Outcome:
                result, notices = reading.make(progress)
                with suppress(GainlyError):  # The change was made with the last table in sight.
                    setup = replace(result.setup, recipe=changed(result.recipe, changes))
                    result = run(setup, self.memo, progress)
                return result, notices

            self.wish = replace(reading, make=make)
        else:
            self.want(replace(self.setup, recipe=changed(self.recipe, changes)))

    def undo(self) -> None:
        if self._past:
            self.want(self._past[-1], step="undo")

    def redo(self) -> None:
        if self._future:
            self.want(self._future[-1], step="redo")

    def settle(self, progress: Progress = silently) -> None:
        """Train what is wished for. If that fails or a newer wish replaces it, the last good state stays."""
        if (wish := self.wish) is None:
            return
        outcome: Outcome | str
        try:
            outcome = wish.make(progress)
        except (GainlyError, MemoryError) as error:
            outcome = explained(error)
        if self.wish is not wish:
            return
        self.wish = None
        if isinstance(outcome, str):
            self.problem = outcome
            wish.refused()
        else:
            self._commit(wish.step, *outcome)

    def _commit(self, step: str, result: Run, notices: list[str]) -> None:
        earlier, self.run, self.notices, self.refused = self.run, result, notices, None
        if step == "undo":
            self._past.pop()
            self._future.append(earlier.setup)
        elif step == "redo":
            self._past.append(earlier.setup)
            self._future.pop()
        elif result.setup != earlier.setup:
            self._past.append(earlier.setup)
            self._future.clear()
        if result.setup.source is earlier.setup.source:
            self.previous = Pin.of("", earlier)
            return
        self.previous, self.pins, self.selected, self.view = None, {}, (), {}
        self.early_recipe = self.early_test = None
        if step == "change":  # One step leads back to the last table. More would keep every upload in memory.
            self._past = deque([earlier.setup], _UNDO_STEPS)

    def pin(self, name: str, changes: Changes | None = None) -> None:
        """Pin the current run, or the one that these changes would give."""
        limits.PINS.check(len({*self.pins, name}), "Pinning " + quoted(name))
        setup = replace(self.run.setup, recipe=changed(self.run.recipe, changes or {}))
        self.pins[name] = Pin.of(name, run(setup, self.memo) if changes else self.run)
