"""Changes that wait to be trained. Those that give no tree are refused, and the rest are kept."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile

from gainly.core.evaluation.run import Run, run
from gainly.core.i18n.messages import Message
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError, error_message_of
from gainly.core.support.progress import Progress, silently
from gainly.core.workbench.page_state import PageState
from gainly.core.workbench.shown_tree import opened_model
from gainly.core.workbench.state import History, TableState


@dataclass(frozen=True)
class Outcome:
    """What applying a change gives: the new history, and what to tell or ask the visitor."""

    history: History
    notices: Sequence[Message] = ()
    asks_for_target: bool = False
    tables: Mapping[int, TableState] = field(default_factory=dict)  # that come with the history, by number
    # This is called with the open table's page state, once the history has been adopted.
    set_up_pages: Callable[[PageState], object] = lambda pages: None


@dataclass(frozen=True, eq=False)
class PendingChange:
    """A change that is queued in a workspace. `apply` may be called more than once."""

    apply: Callable[[History, Progress], Outcome]
    reads_a_file: bool = False  # If not, applying it takes no time, and a further change can build on it.
    size: int = 0  # the unpacked bytes of a file that is new to the server
    moves_by: int = 0  # -1 for Undo, and 1 for Redo
    # This is called with the reason if the change is refused, and gives the message to show.
    on_refusal: Callable[[Message], Message] = lambda message: message
    control: str | None = None  # the key of the control at which a refusal is shown


Refusals = list[tuple[PendingChange, Message]]


def expected_history(history: History, changes: Sequence[PendingChange]) -> History:
    """The history that the changes will lead to, as far as that is known without reading a file."""
    for change in takewhile(lambda change: not change.reads_a_file, changes):
        with suppress(GainlyError):
            history = change.apply(history, silently).history
    return history


def _apply_and_train(
    outcome: Outcome, changes: Sequence[PendingChange], cache: StageCache, progress: Progress
) -> tuple[Outcome, Run]:
    """Apply the changes in turn, and train only the setup that they end at. Raise if it gives no tree."""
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


def train_changes(
    outcome: Outcome, changes: Sequence[PendingChange], cache: StageCache, progress: Progress
) -> tuple[Outcome, Run | None, Refusals]:
    """Train the changes at once if that works, and else one by one.

    Give the outcome, its run and the refused changes with their reasons. If all are refused, the run is None.
    """
    if len(changes) > 1:
        with suppress(GainlyError, MemoryError):
            return *_apply_and_train(outcome, changes, cache, progress), []
    result = None
    refusals = []
    n_refused = 0  # edits that were refused since the last success, and that no Undo has answered
    for change in changes:
        is_undo = change.moves_by < 0
        if is_undo and n_refused > 0:  # This Undo meant the change that was refused.
            n_refused -= 1
            continue
        try:
            outcome, result = _apply_and_train(outcome, [change], cache, progress)
            n_refused = 0
        except (GainlyError, MemoryError) as error:
            refusals.append((change, error_message_of(error)))
            if change.moves_by:
                # Undo or Redo reached a step that was never trained alone, and it gives no tree.
                outcome = replace(outcome, history=outcome.history.without_neighbour(change.moves_by))
            else:
                n_refused += 1
    return outcome, result, refusals
