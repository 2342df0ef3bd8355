"""Keep one tab's work in its browser's storage, and bring stored work back."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gainly.core.i18n.messages import Message, leaves_phrase, msg, sentences
from gainly.core.server.storage import Entry, VisitorStorage
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.opening.samples import SAMPLES, is_built_in, sample_of
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.saving.links import link_parameters
from gainly.core.workbench.saving.saved_work import Work
from gainly.core.workbench.state import History, Step, TableState, WorkspaceState
from gainly.core.workbench.workspace import Workspace


def entry_title(entry: Entry) -> Message:
    """The title under which Recent lists an entry: its table, its target and its number of leaves."""
    about = entry.about
    if not isinstance(about.get("leaves"), int):
        return msg("A damaged entry")
    sample = SAMPLES.get(str(about.get("sample")))
    table = sample.title if sample else about.get("name")
    if about.get("sheet"):
        table = msg("{file}, sheet {sheet:q}", file=table, sheet=about["sheet"])
    return msg(
        "{table}: {target}, {leaves}",
        table=table,
        target=about.get("target"),
        leaves=leaves_phrase(about["leaves"]),
    )


def _is_untouched_sample(work: Work) -> bool:
    """Whether the work is a sample just as it opens. Selecting a node does not count as a change."""
    sample = sample_of(work.current.source)
    if sample is None:
        return False
    return work == Work((sample.setup,), 0, TableState(selected=work.table.selected))


def _about_entry(workspace: Workspace, state: WorkspaceState, work: Work) -> dict[str, object]:
    """The summary that is stored beside the work: a new revision, the parts of its title, and its link."""
    sample = sample_of(work.current.source)
    layout = workspace.run.sheet.layout
    about: dict[str, object] = {
        "revision": secrets.token_hex(8),
        "name": work.current.source.name,
        "sheet": layout.sheet if len(layout.sheets) > 1 else None,
        "sample": sample.key if sample else None,
        "target": work.current.recipe.target,
        "leaves": workspace.run.model.tree.n_leaves,
    }
    with suppress(GainlyError):
        about["link"] = link_parameters(state)
    return about


class _KnownEntry(NamedTuple):
    """A stored entry, as this tab last wrote or read it."""

    key: str
    revision: object
    work: Work


@dataclass
class Autosave:
    """Stores the work of one tab whenever it has changed, with an entry for each table that the tab opens."""

    storage: VisitorStorage
    problem: Message | None = None  # why the last attempt to store the work failed
    is_deleted: bool = False  # The open work's entry has been removed, so it is not stored any more.
    _entries: dict[int, _KnownEntry] = field(default_factory=dict)  # by the number of an opened table
    # The table's number and the work of the last attempt to store. The same attempt is not made twice.
    _last_attempt: tuple[int, Work] | None = None

    def key_of_open_table(self, state: WorkspaceState) -> str | None:
        """The key of the entry for the open table, or None if this tab knows of no such entry."""
        known = self._entries.get(state.history.current.table)
        return known.key if known else None

    def _was_deleted(self, table_number: int, work: Work) -> bool:
        """Whether storing this work would bring back an entry, or an upload, that has been deleted."""
        deleted_work = {
            number: entry.work for number, entry in self._entries.items() if not self.storage.has(entry.key)
        }
        if table_number in self._entries:
            return table_number in deleted_work
        return any(
            file in deleted.sources and not self.storage.has_file(file.digest)
            for deleted in deleted_work.values()
            for file in work.own_files
            if not file.is_bundled
        )

    def _drop_pins_of_deleted_files(self, workspace: Workspace) -> None:
        """Drop the pins and studies that were made on a file which has been deleted from the storage.

        A pin holds the file that it was made on, so storing it would bring that file back.
        """
        if not (workspace.state.table.pins or workspace.state.table.studies):
            return
        work = Work.of(workspace.state)
        pinned_only = {file for file in work.sources if not is_built_in(file)}.difference(work.own_files)
        deleted = {
            file.digest
            for file in pinned_only
            if not self.storage.has_file(file.digest)
            and any(file in entry.work.sources for entry in self._entries.values())
        }
        if deleted:
            table = work.table.without_files(deleted)
            workspace.update_table_state(pins=table.pins, studies=table.studies)
            notice = msg("The pinned runs of a table that you deleted have gone with it.")
            workspace.notices = [*workspace.notices, notice]

    def _forget_tables_out_of_reach(self, state: WorkspaceState) -> None:
        """Let go of the entries whose table neither Undo nor a pin leads to, and so of their files."""
        in_use = set(state.files)
        # An entry with a higher number than this is being restored.
        newest = max(step.table for step in state.history.steps)
        self._entries = {
            number: entry
            for number, entry in self._entries.items()
            if entry.work.current.source in in_use or number > newest
        }

    def store_again(self) -> None:
        """Forget the entries that have been deleted, so that the next `save` stores their work anew."""
        self._entries = {
            number: entry for number, entry in self._entries.items() if self.storage.has(entry.key)
        }
        self._last_attempt = None

    def save(self, workspace: Workspace) -> None:
        """Store the open table's work, unless it is unchanged, deleted, or an untouched sample.

        If the storage refuses it, `problem` says why.
        """
        self._drop_pins_of_deleted_files(workspace)
        state = workspace.state
        table_number = state.history.current.table
        notes = tuple(workspace.notices) if workspace.asks_for_target else None
        work = replace(Work.of(state), question_notes=notes)
        self._forget_tables_out_of_reach(state)
        self.is_deleted = self._was_deleted(table_number, work)
        if self.is_deleted or self._last_attempt == (table_number, work):
            return
        self._last_attempt = (table_number, work)
        self.problem = None
        key, revision, stored_work = self._entries.get(table_number, (None, None, None))
        if work == stored_work or (not key and _is_untouched_sample(work)):
            return
        about = _about_entry(workspace, state, work)
        try:
            saved_key = self.storage.save(key, revision, work, about)
            if saved_key:
                self._entries[table_number] = _KnownEntry(saved_key, about["revision"], work)
            self.is_deleted = saved_key is None
        except GainlyError as error:
            self.problem = sentences(
                msg("This work is not stored, so a reload would lose it."),
                error.message,
                msg("You can save it as a project on Data."),
            )

    def restore(self, workspace: Workspace, key: str) -> None:
        """Load a stored entry, and ask the workspace to open it with its undo history."""
        work, revision = self.storage.load(key)

        def apply(history: History, _: object) -> Outcome:
            number = history.last_table + 1
            self._entries[number] = _KnownEntry(key, revision, work)
            return Outcome(
                History(tuple(Step(setup, number) for setup in work.setups), work.position, number),
                work.question_notes or (),
                asks_for_target=work.question_notes is not None,
                tables={number: work.table},
            )

        workspace.request(PendingChange(apply, reads_a_file=True))

    def restore_on_arrival(self, workspace: Workspace, key: str) -> None:
        """Restore work for a visitor who has nothing open yet, and so no last good state to keep."""
        try:
            self.restore(workspace, key)
        except GainlyError as error:
            instead = msg(
                "A sample is shown instead. Upload the table again, and then open the work under “Recent”."
            )
            workspace.notices = [error.message, instead]

    def key_for_address(self, parameters: Mapping[str, str]) -> str | None:
        """The key of the stored entry that an address's query `parameters` stand for, if there is one.

        An address that asks for nothing in particular stands for this browser's latest entry.
        """
        entries = self.storage.entries()
        asked_link = {key: parameters[key] for key in ("sample", "state") if key in parameters}
        if "work" in parameters:
            entries = [entry for entry in entries if entry.key == parameters["work"]]
        elif asked_link or parameters.keys() & {"upload", "lesson", "notebook"}:
            entries = [entry for entry in entries if entry.about.get("link") == asked_link]
        return entries[0].key if entries else None

    def remove(self, key: str) -> None:
        """Delete an entry. That may make room, so work that could not be stored gets another attempt."""
        self.storage.remove(key)
        if self.problem:
            self._last_attempt = None
