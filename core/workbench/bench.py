"""One visitor's state. A change is only wished for at first, and becomes the state once it has trained."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from gainly.core import limits
from gainly.core.errors import GainlyError, explained, naming, quoted
from gainly.core.learned import Learned
from gainly.core.memo import Memo
from gainly.core.model_file import parse_model
from gainly.core.progress import Progress, silently
from gainly.core.reading.sheet import HAND_CHANGES, Source, read_sheet
from gainly.core.recipe import NodePath, Read, Recipe, changed, recipe_document, recipe_from
from gainly.core.scoring.comparing import Pin
from gainly.core.scoring.run import Run, Setup, run
from gainly.core.workbench.editing import Changes
from gainly.core.workbench.links import Shared, from_parameters, to_parameters
from gainly.core.workbench.opening import carried_over, fresh_recipe, own_tree_settings
from gainly.core.workbench.samples import FIRST_SAMPLE, Sample, sample_of

_UNDO_STEPS = 200
Outcome = tuple[Run, list[str]]


@dataclass(frozen=True, eq=False)
class _Wish:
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
        self._wish: _Wish | None = None
        # A recipe or a test table may be given before the table that it belongs to.
        self._early_recipe: Recipe | None = None
        self._early_test: Source | None = None

    @property
    def sample(self) -> Sample | None:
        return sample_of(self.run.setup.source)

    @property
    def setup(self) -> Setup:
        """With any change that is still training."""
        return (self._wish and self._wish.setup) or self.run.setup

    @property
    def recipe(self) -> Recipe:
        return self.setup.recipe

    @property
    def is_settled(self) -> bool:
        return self._wish is None

    @property
    def _is_reading(self) -> bool:
        return self._wish is not None and self._wish.setup is None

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
        self._wish = _Wish(lambda progress: (run(setup, self.memo, progress), []), setup, **details)

    def change(self, changes: Changes) -> None:
        if self._is_reading and (reading := self._wish):

            def make(progress: Progress) -> Outcome:
                result, notices = reading.make(progress)
                with suppress(GainlyError):  # The change was made with the last table in sight.
                    setup = replace(result.setup, recipe=changed(result.recipe, changes))
                    result = run(setup, self.memo, progress)
                return result, notices

            self._wish = replace(reading, make=make)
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
        if (wish := self._wish) is None:
            return
        outcome: Outcome | str
        try:
            outcome = wish.make(progress)
        except (GainlyError, MemoryError) as error:
            outcome = explained(error)
        if self._wish is not wish:
            return
        self._wish = None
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
        self._early_recipe = self._early_test = None
        if step == "change":  # One step leads back to the last table. More would keep every upload in memory.
            self._past = deque([earlier.setup], _UNDO_STEPS)

    def open_table(self, source: Source, read: Read | None = None, target: str | None = None) -> None:
        names: list[str] = []

        def ready_made() -> Iterator[tuple[Setup, str]]:
            if self._early_recipe:
                yield Setup(source, self._early_recipe), "The recipe that you gave earlier was applied."
            if not read and (kept := carried_over(self.run, source, self.memo)):
                yield (
                    Setup(source, kept),
                    "The columns are those of the last table, so its settings were kept.",
                )

        def make(progress: Progress) -> Outcome:
            progress(0.0, f"Reading {source.name}")
            for setup, notice in ready_made():
                with suppress(GainlyError):
                    return self._with_early_test(setup, [notice], progress)
            sheet = read_sheet(source, read or Read(), self.memo)
            names[:], tree = sheet.columns, own_tree_settings(self.run.setup)
            recipe, notices = fresh_recipe(sheet, read or Read(), tree, target, self.memo)
            if self._early_recipe:
                notices.append("The recipe that you gave earlier does not fit this table, and was not used.")
            return self._with_early_test(Setup(source, recipe), notices, progress)

        def refused() -> None:
            self.refused = Refused(source, read or Read(), names)

        self._wish = _Wish(make, refused=refused)

    def _with_early_test(self, setup: Setup, notices: list[str], progress: Progress) -> Outcome:
        if self._early_test:
            with suppress(GainlyError):
                return run(replace(setup, test=self._early_test), self.memo, progress), notices
        return run(setup, self.memo, progress), notices

    def open_recipe(self, source: Source) -> None:
        with naming(source.name):
            recipe = recipe_from(recipe_document(source.content))
        self._early_recipe = recipe if self.sample or self.refused else None

        def refused() -> None:
            self._early_recipe = recipe
            self.problem = f"{source.name} does not fit. {self.problem} It will be tried on your next table."

        if self.refused:
            self.want(Setup(self.refused.source, recipe, self._early_test), refused=refused)
        elif not self._is_reading:
            self.want(replace(self.setup, recipe=recipe), refused=refused)
        else:  # A table is still being read, and will take the recipe up.
            self._early_recipe = recipe

    def open_test(self, source: Source | None) -> None:
        self._early_test = source if self.sample or self._is_reading else None
        if not self._is_reading:
            self.want(replace(self.setup, test=source), refused=lambda: setattr(self, "_early_test", source))

    def open_model(self, source: Source) -> None:
        with naming(source.name):
            self.model = source.name, parse_model(source.content)

    def reread(self, changes: Changes) -> None:
        """Read the file in another way. If that gives other columns, the recipe starts afresh."""
        setup, sheet = self.setup, self.run.sheet.unedited or self.run.sheet
        recipe = changed(setup.recipe, changes)
        plain = changed(recipe, {("read", key): None for key in HAND_CHANGES}).read

        def make(progress: Progress) -> Outcome:
            new = read_sheet(setup.source, plain, self.memo)
            if list(new.columns) == list(sheet.columns) and len(new.lines) == len(sheet.lines):
                return run(replace(setup, recipe=recipe), self.memo, progress), []
            fresh, notices = fresh_recipe(new, plain, own_tree_settings(setup), recipe.target, self.memo)
            notices.append("The table changed shape, so its rules start afresh. Undo brings them back.")
            return run(replace(setup, recipe=fresh), self.memo, progress), notices

        self._wish = _Wish(make)

    def pin(self, name: str, changes: Changes | None = None) -> None:
        """Pin the current run, or the one that these changes would give."""
        limits.PINS.check(len({*self.pins, name}), "Pinning " + quoted(name))
        setup = replace(self.run.setup, recipe=changed(self.run.recipe, changes or {}))
        self.pins[name] = Pin.of(name, run(setup, self.memo) if changes else self.run)

    def link(self) -> dict[str, str]:
        """The parameters of an address that restores this state, or that says an upload was open."""
        sample, setup = self.sample, self.run.setup
        if sample is None or setup.test not in (None, sample.setup.test):
            return {"upload": "1"}
        shared = Shared(
            recipe=None if setup.recipe == sample.setup.recipe else setup.recipe,
            without_test=setup.test is not sample.setup.test,
            node=self.selected,
            pins={name: pin.setup.recipe for name, pin in self.pins.items()},
        )
        return to_parameters(sample, shared)

    def follow(self, parameters: Mapping[str, str], progress: Progress = silently) -> None:
        """Restore the state of a link."""
        if "upload" in parameters:
            self.notices = [
                "This address belonged to uploaded files, which a reload loses, with their recipe and pinned "
                "runs. Upload the table and its recipe file again to carry on."
            ]
        if "sample" not in parameters:
            return
        with self.trying():
            sample, shared = from_parameters(parameters)
            self.run, self.selected = run(shared.setup(sample), self.memo, progress), shared.node
            for name, recipe in shared.pins.items():
                self.pins[name] = Pin.of(name, run(shared.setup(sample, recipe), self.memo, progress))
