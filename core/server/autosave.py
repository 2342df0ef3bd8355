"""Keep one tab's work in its browser's storage, and bring stored work back."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from gainly.core.i18n.messages import Message, leaves_phrase, msg, sentences
from gainly.core.server.storage import Entry, VisitorStorage
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.links import link
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.samples import SAMPLES, sample_of
from gainly.core.workbench.saved_work import Work
from gainly.core.workbench.state import History, Step, WorkspaceState
from gainly.core.workbench.workspace import Workspace


def entry_title(entry: Entry) -> Message:
    about = entry.about
    if not isinstance(about.get("leaves"), int):
        return msg("A damaged entry")
    sample = SAMPLES.get(str(about.get("sample")))
    table = sample.title if sample else about.get("name")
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
    # By the number of an opened table: its entry, the revision that this tab last saw, and the work in it.
    _entries: dict[int, tuple[str, object, Work]] = field(default_factory=dict)
    _tried: WorkspaceState | None = None

    def key_of(self, state: WorkspaceState) -> str | None:
        return self._entries.get(state.history.current.table, (None,))[0]

    def save(self, workspace: Workspace) -> None:
        """If another tab has written the entry since, this one goes on in an entry of its own."""
        if (state := workspace.state) is self._tried:
            return
        self._tried, self.problem, work = state, None, Work.of(state)
        key, revision, saved = self._entries.get(state.history.current.table, ("", None, None))
        sample = sample_of(work.current.source)
        is_untouched = (
            sample and work.setups == (sample.setup,) and not (work.table.pins or work.table.studies)
        )
        if work == saved or (is_untouched and not key):
            return
        about: dict[str, object] = {
            "revision": secrets.token_hex(8),
            "name": work.current.source.name,
            "sample": sample and sample.key,
            "target": work.current.recipe.target,
            "leaves": workspace.run.model.tree.n_leaves,
        }
        with suppress(GainlyError):
            about["link"] = link(state)
        try:
            with self.storage.storage.lock:
                key = key if key and self.storage.revision(key) == revision else secrets.token_hex(8)
                self.storage.save(key, work, about)
            self._entries[state.history.current.table] = key, about["revision"], work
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
                tables={number: work.table},
            )

        workspace.request(PendingChange(apply, reads_a_file=True))

    def key_for(self, parameters: Mapping[str, str]) -> str | None:
        """The work that an address stands for in this browser. A bare one stands for the latest."""
        entries, asked = (
            self.storage.entries(),
            {key: parameters[key] for key in ("sample", "state") if key in parameters},
        )
        if "work" in parameters:
            entries = [entry for entry in entries if entry.key == parameters["work"]]
        elif asked or parameters.keys() & {"upload", "lesson", "notebook"}:
            entries = [entry for entry in entries if entry.about.get("link") == asked]
        return entries[0].key if entries else None

    def remove(self, key: str) -> None:
        self.storage.remove(key)
        self._tried = None if self.problem else self._tried
