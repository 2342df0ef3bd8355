"""Keep one tab's work in its browser's storage, and bring stored work back."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gainly.core.i18n.messages import Message, leaves_phrase, msg, sentences
from gainly.core.server.storage import Entry, VisitorStorage
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.opening.samples import SAMPLES, is_built_in, sample_of
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.saving.links import link
from gainly.core.workbench.saving.saved_work import Work
from gainly.core.workbench.state import History, Step, TableState, WorkspaceState
from gainly.core.workbench.workspace import Workspace


def entry_title(entry: Entry) -> Message:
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


@dataclass
class Autosave:
    storage: VisitorStorage
    problem: Message | None = None
    is_deleted: bool = False  # The open work's entry has been removed, so it is not stored any more.
    # By the number of an opened table: its entry, the revision that this tab last saw, and the work in it.
    _entries: dict[int, tuple[str, object, Work]] = field(default_factory=dict)
    _tried: tuple[int, Work] | None = None

    def key_of(self, state: WorkspaceState) -> str | None:
        return self._entries.get(state.history.current.table, (None,))[0]

    def _was_deleted(self, table: int, work: Work) -> bool:
        """Whether storing this work would bring back an entry, or an upload, that has been deleted."""
        gone = {
            number: saved for number, (key, _, saved) in self._entries.items() if not self.storage.has(key)
        }
        if table in self._entries:
            return table in gone
        return any(
            file in saved.sources and not self.storage.has_file(file.digest)
            for saved in gone.values()
            for file in work.own_files
            if not file.is_bundled
        )

    def _drop_pins_of_deleted_files(self, workspace: Workspace) -> None:
        """A pin holds the file that it was made on, and storing it would bring a deleted file back."""
        if not (workspace.state.table.pins or workspace.state.table.studies):
            return
        work = Work.of(workspace.state)
        pinned_only = {file for file in work.sources if not is_built_in(file)}.difference(work.own_files)
        deleted = {
            file.digest
            for file in pinned_only
            if not self.storage.has_file(file.digest)
            and any(file in saved.sources for *_, saved in self._entries.values())
        }
        if deleted:
            table = work.table.without_files(deleted)
            workspace.keep(pins=table.pins, studies=table.studies)
            notice = msg("The pinned runs of a table that you deleted have gone with it.")
            workspace.notices = [*workspace.notices, notice]

    def store_again(self) -> None:
        self._entries = {
            number: entry for number, entry in self._entries.items() if self.storage.has(entry[0])
        }
        self._tried = None

    def save(self, workspace: Workspace) -> None:
        self._drop_pins_of_deleted_files(workspace)
        state = workspace.state
        notes = tuple(workspace.notices) if workspace.asks_for_target else None
        work = replace(Work.of(state), question_notes=notes)
        self.is_deleted = self._was_deleted(state.history.current.table, work)
        if self.is_deleted or self._tried == (state.history.current.table, work):
            return
        self._tried = (state.history.current.table, work)
        self.problem = None
        key, revision, saved = self._entries.get(state.history.current.table, (None, None, None))
        sample = sample_of(work.current.source)
        if work == saved or (
            sample and not key and work == Work((sample.setup,), 0, TableState(selected=work.table.selected))
        ):
            return
        layout = workspace.run.sheet.layout
        about: dict[str, object] = {
            "revision": secrets.token_hex(8),
            "name": work.current.source.name,
            "sheet": layout.sheet if len(layout.sheets) > 1 else None,
            "sample": sample and sample.key,
            "target": work.current.recipe.target,
            "leaves": workspace.run.model.tree.n_leaves,
        }
        with suppress(GainlyError):
            about["link"] = link(state)
        try:
            if key := self.storage.save(key, revision, work, about):
                self._entries[state.history.current.table] = key, about["revision"], work
            self.is_deleted = key is None
        except GainlyError as error:
            self.problem = sentences(
                msg("This work is not stored, so a reload would lose it."),
                error.message,
                msg("You can save it as a project on Data."),
            )

    def restore(self, workspace: Workspace, key: str) -> None:
        work, revision = self.storage.load(key)

        def apply(history: History, _: object) -> Outcome:
            number = history.last_table + 1
            self._entries[number] = key, revision, work
            return Outcome(
                History(tuple(Step(setup, number) for setup in work.setups), work.position, number),
                work.question_notes or (),
                asks_for_target=work.question_notes is not None,
                tables={number: work.table},
            )

        workspace.request(PendingChange(apply, reads_a_file=True))

    def arrive(self, workspace: Workspace, key: str) -> None:
        """Restore work for a visitor who has nothing open yet, and so no last good state to keep."""
        try:
            self.restore(workspace, key)
        except GainlyError as error:
            instead = msg(
                "A sample is shown instead. Upload the table again, and then open the work under “Recent”."
            )
            workspace.notices = [error.message, instead]

    def key_for(self, parameters: Mapping[str, str]) -> str | None:
        """The work that an address stands for in this browser. A bare one stands for the latest."""
        entries = self.storage.entries()
        asked = {key: parameters[key] for key in ("sample", "state") if key in parameters}
        if "work" in parameters:
            entries = [entry for entry in entries if entry.key == parameters["work"]]
        elif asked or parameters.keys() & {"upload", "lesson", "notebook"}:
            entries = [entry for entry in entries if entry.about.get("link") == asked]
        return entries[0].key if entries else None

    def remove(self, key: str) -> None:
        self.storage.remove(key)
        self._tried = None if self.problem else self._tried
