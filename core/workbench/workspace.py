"""One visitor's state with its results. A change is pending until it has trained, or has been refused."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.run import Run, Setup, run
from gainly.core.reading.sheet import Source
from gainly.core.recipe.fields import Changes, NodePath
from gainly.core.recipe.schema import Read, Recipe, changed
from gainly.core.support import limits
from gainly.core.support.cache import StageCache
from gainly.core.support.documents import first_complaint
from gainly.core.support.errors import GainlyError, explained
from gainly.core.support.messages import Message
from gainly.core.support.names import free_name
from gainly.core.support.progress import Progress, silently
from gainly.core.support.typed_numbers import AmbiguousNumbers
from gainly.core.workbench.handover import Handover
from gainly.core.workbench.quick_tree import quick_recipe
from gainly.core.workbench.samples import FIRST_SAMPLE, Sample, sample_of
from gainly.core.workbench.state import History, TableState, WorkspaceState
from gainly.core.workbench.studies import Finished
from gainly.core.workbench.viewed import OpenedModel


@dataclass(frozen=True)
class Outcome:
    history: History
    notices: Sequence[Message] = ()
    asks_for_target: bool = False
    tables: Mapping[int, TableState] = field(default_factory=dict)  # of stored work, or a project
    view: Mapping[str, Any] = field(default_factory=dict)  # for the pages to remember


@dataclass(frozen=True)
class Problem:
    message: Message
    control: str | None = None  # the key of the control that it came from, where it is to be shown
    readings: Sequence[str] = ()  # to choose among, if what was typed is ambiguous


@dataclass(frozen=True, eq=False)
class PendingChange:
    apply: Callable[[History, Progress], Outcome]
    reads_a_file: bool = False  # If not, applying it takes no time, and a further change can build on it.
    size: int = 0  # of a file that is new to the server, unpacked
    moves_by: int = 0  # -1 for Undo, and 1 for Redo
    on_refusal: Callable[[Message], Message] = lambda message: message
    control: str | None = None


Refusals = list[tuple[PendingChange, Message]]


@dataclass(frozen=True)
class RefusedUpload:
    """An upload that gave no tree, kept so that it can be read in another way."""

    source: Source
    read: Read
    names: list[str]  # of its columns, if it got that far
    sheets: Sequence[str] = ()


class Workspace:
    def __init__(
        self, cache: StageCache, state: WorkspaceState | None = None, progress: Progress = silently
    ) -> None:
        self.cache, self.state = cache, state or WorkspaceState.starting_at(FIRST_SAMPLE.setup)
        self._run: Run | None = run(self.state.history.current.setup, cache, progress)
        self.pins = self._pinned(self.state, {}, progress)
        self.previous: Pin | None = None  # the run before the last change
        self.problem: Problem | None = None
        self.notices: Sequence[Message] = ()
        self.asks_for_target = False
        self.refused: RefusedUpload | None = None
        self.opened: OpenedModel | None = None
        self.handover: Handover | None = None
        self.is_search_compiling: Callable[[], bool] = lambda: False
        # A recipe or a test table may be given before the table that it belongs to.
        self.waiting_recipe: Recipe | None = None
        self.waiting_test: Source | None = None
        self._views: dict[int, dict[str, Any]] = {}
        self._pending: tuple[PendingChange, ...] = ()
        self._control: str | None = None
        self._lock = threading.Lock()  # A superseded run of the page can still be training.

    def restored(self, progress: Progress = silently) -> Run:
        """The current run. If it was released, it is computed again."""
        while (result := self._run) is None:
            result = run(setup := self.state.history.current.setup, self.cache, progress)
            with self._lock:
                if setup == self.state.history.current.setup:
                    self._run = result
        return result

    @property
    def run(self) -> Run:
        return self.restored()

    @property
    def is_released(self) -> bool:
        return self._run is None

    def release(self) -> None:
        """Give up the memory of results that follow from the state."""
        with self._lock:
            if not self._pending:
                self._run = self.previous = None

    def holdings(self) -> list[tuple[object, int]]:
        """The large things that it keeps in memory, with their bytes."""
        sources = {
            id(own): own for step in self.state.history.steps for own in (step.setup.source, step.setup.test)
        }
        held: list[tuple[object, int]] = [(own, len(own.content)) for own in sources.values() if own]
        if result := self._run:
            held += [(own, own.nbytes) for own in (result.fit.dataset, result.fit.grown)]
            held.append((result.sheet, 2 * result.sheet.nbytes))  # with its typed columns
        return held

    @property
    def bytes_to_read(self) -> int:
        return sum(change.size for change in self._pending)

    @property
    def view(self) -> dict[str, Any]:
        """What the pages remember about this table."""
        return self._views.setdefault(self.state.history.current.table, {})

    @property
    def sample(self) -> Sample | None:
        return sample_of(self.run.setup.source)

    @property
    def selected(self) -> NodePath:
        return self.state.table.selected

    @selected.setter
    def selected(self, path: NodePath) -> None:
        with self._lock:
            self.state = self.state.with_table_state(replace(self.state.table, selected=path))

    @property
    def is_settled(self) -> bool:
        return not self._pending

    @property
    def is_reading(self) -> bool:
        return any(change.reads_a_file for change in self._pending)

    @property
    def _expected(self) -> History:
        """With the changes that are still training, as far as they are known."""
        with self._lock:
            history, pending = self.state.history, self._pending
        for change in takewhile(lambda change: not change.reads_a_file, pending):
            with suppress(GainlyError):
                history = change.apply(history, silently).history
        return history

    @property
    def setup(self) -> Setup:
        return self._expected.current.setup

    @property
    def recipe(self) -> Recipe:
        return self.setup.recipe

    @property
    def can_undo(self) -> bool:
        return self._expected.can_move(-1)

    @property
    def can_redo(self) -> bool:
        return self._expected.can_move(1)

    @contextmanager
    def trying(self, control: str | None = None, label: Message | None = None) -> Iterator[None]:
        """Turn bad input into the problem to show. A key of the recipe goes by its control's `label`."""
        self.problem, self._control = None, control
        try:
            yield
        except (GainlyError, MemoryError) as error:
            complaint = first_complaint(error) if label else None
            message = complaint.about(label) if complaint else explained(error)
            self.problem = Problem(
                message, control, error.readings if isinstance(error, AmbiguousNumbers) else ()
            )
        finally:
            self._control = None

    def request(self, change: PendingChange) -> None:
        with self._lock:
            self._pending += (replace(change, control=self._control),)

    def alter(self, altered: Callable[[Setup], Setup], **details: Any) -> None:
        self.request(
            PendingChange(lambda history, _: Outcome(history.then(altered(history.current.setup))), **details)
        )

    def change(self, changes: Changes) -> None:
        changed(self.recipe, changes)  # What no table could accept is refused at once.
        self.alter(lambda setup: replace(setup, recipe=changed(setup.recipe, changes)))

    def without_waiting(self, recipe: Recipe) -> Recipe:
        """The recipe of a table that has just been opened, with a quick tree if its own would be late."""
        return quick_recipe(recipe) if self.is_search_compiling() else recipe

    def open_sample(self, sample: Sample) -> None:
        self.request(PendingChange(lambda history, _: Outcome(history.with_table(sample.setup))))

    def undo(self) -> None:
        self.request(PendingChange(lambda history, _: Outcome(history.moved(-1)), moves_by=-1))

    def redo(self) -> None:
        self.request(PendingChange(lambda history, _: Outcome(history.moved(1)), moves_by=1))

    def _trained(
        self, outcome: Outcome, changes: Sequence[PendingChange], progress: Progress
    ) -> tuple[Outcome, Run]:
        for change in changes:
            later = change.apply(outcome.history, progress)
            outcome = replace(later, tables={**outcome.tables, **later.tables})
        for table in outcome.tables.values():  # A pin that gives no tree refuses the whole.
            for setup in table.pins.values():
                run(setup, self.cache, progress)
        return outcome, run(outcome.history.current.setup, self.cache, progress)

    def _one_by_one(
        self, changes: Sequence[PendingChange], progress: Progress
    ) -> tuple[Outcome, Run, Refusals]:
        """Keep the changes that train, and return the others with their reasons."""
        outcome, result, refusals, to_take_back = Outcome(self.state.history, self.notices), self.run, [], 0
        for change in changes:
            if change.moves_by < 0 < to_take_back:  # This Undo meant the change that was refused.
                to_take_back -= 1
                continue
            try:
                outcome, result = self._trained(outcome, [change], progress)
                to_take_back = 0
            except (GainlyError, MemoryError) as error:
                refusals.append((change, explained(error)))
                if change.moves_by:  # That step was passed in a hurry, and never gave a tree.
                    outcome = Outcome(outcome.history.without_neighbour(change.moves_by))
                else:
                    to_take_back += 1
        return outcome, result, refusals

    def _attempt(self, changes: Sequence[PendingChange], progress: Progress) -> tuple[Outcome, Run, Refusals]:
        """Several changes are trained at once if that works, and still make a step each."""
        if len(changes) > 1:
            with suppress(GainlyError, MemoryError):
                return *self._trained(Outcome(self.state.history), changes, progress), []
        return self._one_by_one(changes, progress)

    def apply_pending(self, progress: Progress = silently) -> None:
        """If `progress` interrupts this, the changes stay pending."""
        while changes := self._pending:
            outcome, result, refusals = self._attempt(changes, progress)
            pins = self._pinned(self.state.with_history(outcome.history, outcome.tables), self.pins, progress)
            with self._lock:
                if self._pending[: len(changes)] != changes:
                    continue
                self._pending = self._pending[len(changes) :]
                self._commit(outcome, result, pins)
            if self.handover:
                self.handover.report(result.setup)
            for change, message in refusals:
                self.problem = Problem(change.on_refusal(message), change.control)

    def _commit(self, outcome: Outcome, result: Run, pins: dict[str, Pin]) -> None:
        earlier, table = self._run, self.state.history.current.table
        self.state = self.state.with_history(outcome.history, outcome.tables)
        self._run, self.notices = result, outcome.notices
        self.view.update(outcome.view)
        if result is earlier:
            return
        self.refused = None
        self.asks_for_target = outcome.asks_for_target
        if outcome.history.current.table == table:
            self.previous = Pin.of("", earlier) if earlier else None
            return
        self.previous, self.pins, self.opened = None, pins, None
        self.waiting_recipe = self.waiting_test = None
        reachable = {step.table for step in outcome.history.steps} & {*self._views}
        self._views = {key: self._views[key] for key in reachable}

    def _pinned(self, state: WorkspaceState, known: Mapping[str, Pin], progress: Progress) -> dict[str, Pin]:
        return {
            name: known[name]
            if name in known and known[name].setup == setup
            else Pin.of(name, run(setup, self.cache, progress))
            for name, setup in state.table.pins.items()
        }

    def keep_study(self, key: str, finished: Finished) -> None:
        with self._lock:
            self.state = self.state.with_table_state(
                replace(self.state.table, studies={**self.state.table.studies, key: finished})
            )

    def _keep_pins(self, pins: dict[str, Pin]) -> None:
        with self._lock:
            setups = {name: pin.setup for name, pin in pins.items()}
            self.pins, self.state = pins, self.state.with_table_state(replace(self.state.table, pins=setups))

    def pin(self, name: str, changes: Changes | None = None) -> str:
        """Pin the current run, or the one that these changes would give. No other pin is replaced."""
        setup = replace(self.run.setup, recipe=changed(self.run.recipe, changes or {}))
        for pin in self.pins.values():
            if pin.setup == setup and re.fullmatch(rf"{re.escape(name)}( \(\d+\))?", pin.name):
                return pin.name
        limits.PINS.check(len(self.pins) + 1)
        name = free_name(name, self.pins)
        self._keep_pins(self.pins | {name: Pin.of(name, run(setup, self.cache) if changes else self.run)})
        return name

    def unpin(self, name: str) -> None:
        self._keep_pins({other: pin for other, pin in self.pins.items() if other != name})

    def restore(self, pin: Pin) -> None:
        """Take a pin's settings. A corrected copy of the table stays."""
        self.alter(lambda setup: replace(pin.setup, source=setup.source))
