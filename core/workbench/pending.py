"""Changes that wait to be trained. Those that give no tree are refused, and the rest are kept."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile

from gainly.core.evaluation.run import Run, run
from gainly.core.i18n.messages import Message
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError, explained
from gainly.core.support.progress import Progress, silently
from gainly.core.workbench.page_state import PageState
from gainly.core.workbench.shown_tree import opened_model
from gainly.core.workbench.state import History, TableState


@dataclass(frozen=True)
class Outcome:
    history: History
    notices: Sequence[Message] = ()
    asks_for_target: bool = False
    tables: Mapping[int, TableState] = field(default_factory=dict)  # of stored work, or a project
    set_up_pages: Callable[[PageState], object] = lambda pages: None


@dataclass(frozen=True, eq=False)
class PendingChange:
    apply: Callable[[History, Progress], Outcome]
    reads_a_file: bool = False  # If not, applying it takes no time, and a further change can build on it.
    size: int = 0  # of a file that is new to the server, unpacked
    moves_by: int = 0  # -1 for Undo, and 1 for Redo
    on_refusal: Callable[[Message], Message] = lambda message: message
    control: str | None = None


Refusals = list[tuple[PendingChange, Message]]


def expected_history(history: History, changes: Sequence[PendingChange]) -> History:
    """The history that the changes will lead to, as far as that is known without reading a file."""
    for change in takewhile(lambda change: not change.reads_a_file, changes):
        with suppress(GainlyError):
            history = change.apply(history, silently).history
    return history


def _trained(
    outcome: Outcome, changes: Sequence[PendingChange], cache: StageCache, progress: Progress
) -> tuple[Outcome, Run]:
    for change in changes:
        later = change.apply(outcome.history, progress)
        outcome = replace(later, tables={**outcome.tables, **later.tables})
    for table in outcome.tables.values():  # A pin that gives no tree refuses the whole.
        for setup in table.pins.values():
            run(setup, cache, progress)
        if table.model:
            cache.run(opened_model, table.model, table.model_table, cache=cache)
    result = run(outcome.history.current.setup, cache, progress)
    _ = result.advice  # Every page shows it. Here it runs in the queue, and a failure refuses the change.
    return outcome, result


def attempt(
    outcome: Outcome, changes: Sequence[PendingChange], cache: StageCache, progress: Progress
) -> tuple[Outcome, Run | None, Refusals]:
    """Train the changes at once if that works, and else one by one. There is no run if all are refused."""
    if len(changes) > 1:
        with suppress(GainlyError, MemoryError):
            return *_trained(outcome, changes, cache, progress), []
    result = None
    refusals = []
    to_take_back = 0
    for change in changes:
        if change.moves_by < 0 < to_take_back:  # This Undo meant the change that was refused.
            to_take_back -= 1
            continue
        try:
            outcome, result = _trained(outcome, [change], cache, progress)
            to_take_back = 0
        except (GainlyError, MemoryError) as error:
            refusals.append((change, explained(error)))
            if change.moves_by:  # That step was passed in a hurry, and never gave a tree.
                outcome = Outcome(outcome.history.without_neighbour(change.moves_by))
            else:
                to_take_back += 1
    return outcome, result, refusals
