"""One visitor's state with its results. A change is pending until it has trained, or has been refused."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.run import Run, Setup, run
from gainly.core.i18n.messages import Message
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.documents import first_complaint
from gainly.core.support.errors import GainlyError, explained
from gainly.core.support.progress import Progress, silently
from gainly.core.support.typed_numbers import AmbiguousNumbers
from gainly.core.workbench.handover import Handover
from gainly.core.workbench.opening.first_recipe import with_own_test_pruning
from gainly.core.workbench.opening.quick_tree import quick_recipe
from gainly.core.workbench.opening.samples import Sample, first_sample, sample_of
from gainly.core.workbench.opening.waiting_files import WaitingFiles
from gainly.core.workbench.page_state import Holding, PageState, Results
from gainly.core.workbench.pending import Outcome, PendingChange, attempt, expected_history
from gainly.core.workbench.shown_tree import OpenedModel, opened_model
from gainly.core.workbench.state import History, TableState, WorkspaceState


@dataclass(frozen=True)
class Problem:
    message: Message
    control: str | None = None  # the key of the control that it came from, where it is to be shown
    readings: Sequence[str] = ()  # to choose among, if what was typed is ambiguous


class Workspace:
    def __init__(
        self, cache: StageCache, state: WorkspaceState | None = None, progress: Progress = silently
    ) -> None:
        self.cache = cache
        self.state = state or WorkspaceState.starting_at(first_sample().setup)
        self._run: Run | None = run(self.state.history.current.setup, cache, progress)
        self.pins = self._pinned(self.state, {}, progress)
        self.previous: Pin | None = None  # the run before the last change
        self.problem: Problem | None = None
        self.notices: Sequence[Message] = ()
        self.asks_for_target = False
        self.waiting = WaitingFiles()
        self.opened = self._opened(self.state.table)
        self.handover: Handover | None = None
        self.is_search_compiling: Callable[[], bool] = lambda: False
        self._pages: dict[int, PageState] = {}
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
                for pages in self._pages.values():
                    pages.results = Results()
                    pages.grid = None

    def holdings(self) -> Iterator[Holding]:
        yield from self.state.holdings()
        for source in self.waiting.sources:
            yield source, len(source.content)
        for pages in list(self._pages.values()):
            yield from pages.holdings()
        trees = [pin.model.tree for pin in self.pins.values()]
        if result := self._run:
            yield from ((part, part.nbytes) for part in (result.fit.dataset, result.fit.grown))
            yield result.sheet, 2 * result.sheet.nbytes  # with its typed columns
        yield from ((tree, tree.nbytes) for tree in trees)

    @property
    def bytes_to_read(self) -> int:
        return sum(change.size for change in self._pending)

    @property
    def pages(self) -> PageState:
        return self._pages.setdefault(self.state.history.current.table, PageState())

    @property
    def sample(self) -> Sample | None:
        return sample_of(self.run.setup.source)

    @property
    def is_settled(self) -> bool:
        return not self._pending

    @property
    def is_reading(self) -> bool:
        return any(change.reads_a_file for change in self._pending)

    @property
    def history(self) -> History:
        """The history with the changes that are still training."""
        with self._lock:
            history = self.state.history
            pending = self._pending
        return expected_history(history, pending)

    @property
    def recipe(self) -> Recipe:
        return self.history.current.setup.recipe

    @contextmanager
    def trying(self, control: str | None = None, label: Message | None = None) -> Iterator[None]:
        """Turn bad input into the problem to show. A key of the recipe goes by its control's `label`."""
        self.problem = None
        self._control = control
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
        def apply(history: History, _: Progress) -> Outcome:
            before = history.current.setup
            after, notices = with_own_test_pruning(before, altered(before))
            return Outcome(history.then(after), notices)

        self.request(PendingChange(apply, **details))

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

    def apply_pending(self, progress: Progress = silently) -> None:
        """If `progress` interrupts this, the changes stay pending."""
        while changes := self._pending:
            self.restored(progress)  # The run before the change is what the new one is compared with.
            outcome, result, refusals = attempt(
                Outcome(self.state.history, self.notices), changes, self.cache, progress
            )
            pins = self._pinned(self.state.with_history(outcome.history, outcome.tables), self.pins, progress)
            with self._lock:
                if self._pending[: len(changes)] != changes:
                    continue
                self._pending = self._pending[len(changes) :]
                self._commit(outcome, result, pins)
            if self.handover:
                self.handover.report(self.state.history.current.setup)
            for change, message in refusals:
                self.problem = Problem(change.on_refusal(message), change.control)

    def _commit(self, outcome: Outcome, result: Run | None, pins: dict[str, Pin]) -> None:
        earlier = self._run
        table = self.state.history.current.table
        self.state = self.state.with_history(outcome.history, outcome.tables)
        self._run = result or earlier
        self.notices = outcome.notices
        outcome.set_up_pages(self.pages)
        if result is None:
            return
        self.waiting.refused = None
        self.asks_for_target = outcome.asks_for_target
        if outcome.history.current.table == table:
            self.previous = Pin.of("", earlier) if earlier else None
            return
        self.previous, self.pins, self.opened = None, pins, self._opened(self.state.table)
        self.waiting = WaitingFiles()
        reachable = {step.table for step in outcome.history.steps}
        self._pages = {table: pages for table, pages in self._pages.items() if table in reachable}

    def _pinned(self, state: WorkspaceState, known: Mapping[str, Pin], progress: Progress) -> dict[str, Pin]:
        return {
            name: known[name]
            if name in known and known[name].setup == setup
            else Pin.of(name, run(setup, self.cache, progress))
            for name, setup in state.table.pins.items()
        }

    def _opened(self, table: TableState) -> OpenedModel | None:
        return (
            self.cache.run(opened_model, table.model, table.model_table, cache=self.cache)
            if table.model
            else None
        )

    def keep(self, **parts: Any) -> None:
        """Replace parts of the open table's `TableState`. They are stored, but are no step to undo."""
        table = replace(self.state.table, **parts)
        pins = self._pinned(self.state.with_table_state(table), self.pins, silently)
        opened = self._opened(table) if parts.keys() & {"model", "model_table"} else self.opened
        with self._lock:
            self.opened = opened
            self.pins = pins
            self.state = self.state.with_table_state(replace(self.state.table, **parts))
