"""Random steps in two tabs on two servers. No table's state may land on another, and none may be lost.

The oracle knows nothing of how Gainly decides what to carry over. Every cell and every typed name says which
table it is from, and the test itself notes what was done on each table.
"""

import io
import random
from collections import defaultdict

import pytest
import xlsxwriter
from tabs import CACHE, Tab

from gainly.core.evaluation.assessing.split_tests import (
    prunable_splits,
    pruning_at,
    split_tests,
    splits_under,
)
from gainly.core.evaluation.run import run
from gainly.core.export.text import rules_text
from gainly.core.reading.sheet import read_sheet
from gainly.core.reading.source import Source
from gainly.core.server.storage import Storage
from gainly.core.workbench.edits.cells import editing_cells
from gainly.core.workbench.edits.table import renaming
from gainly.core.workbench.opening.uploads import open_table, reread
from gainly.core.workbench.pins import pin, return_to
from gainly.core.workbench.saving.saved_work import Work
from gainly.core.workbench.workspace import Workspace

N_ROWS = 120
HEADER = ["note", "x", "z", "y"]


def rows(tag):
    """`x` tells the class, and `z` is noise that a tree will split on."""
    draw = random.Random(tag)
    xs = [draw.randrange(10) for _ in range(N_ROWS)]
    cells = ([tag, str(x), str(draw.randrange(4)), "ab"[(x < 5) != (draw.random() < 0.25)]] for x in xs)
    return [HEADER, *cells]


def workbook():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name in ("north", "south"):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows(name)):
                sheet.write_row(number, 0, row)
    return Source("book.xlsx", content.getvalue())


def csv(tag, name):
    return Source(name, "\n".join(map(",".join, rows(tag))).encode())


FILES = [csv("may", "month.csv"), csv("june", "month.csv"), csv("july", "other.csv"), workbook()]


def tags(setup):
    """The tables that a setup's rows say they are from."""
    cells = next(iter(read_sheet(setup.source, setup.recipe.read, CACHE).columns.values()))
    return {cells.word(row).rstrip("!") for row in range(len(cells))}


class Visitor:
    def __init__(self, folder, seed):
        self.folder, self.draw = folder, random.Random(seed)
        self.servers = [Storage(folder), Storage(folder)]
        self.tabs = [Tab(server).do(open_table, FILES[seed % len(FILES)]) for server in self.servers]
        self.number = 0
        self.entries = {}  # the keys that must exist, each with the tab whose work it holds
        self.seen_on = defaultdict(set)  # by table, the names of its columns and pins so far
        self.pruned = set()  # the table and the algorithm at each pruning
        self.shortened = set()

    @property
    def tab(self):
        return self.tabs[self.number]

    @property
    def workspace(self):
        return self.tab.workspace

    @property
    def tag(self):
        (tag,) = tags(self.workspace.run.setup)
        return tag

    @property
    def names(self):
        return {*self.workspace.run.table.columns, *self.workspace.pins}

    def upload(self):
        self.tab.do(open_table, self.draw.choice(FILES))

    def choose_sheet(self):
        if self.workspace.run.sheet.layout.sheets:
            sheet = self.draw.choice(["north", "south"])
            self.tab.do(reread, {("read", "sheet"): sheet})
            assert self.tag == sheet
            assert self.names <= {*HEADER, *self.seen_on[sheet]}

    def _edit(self, cells, deleted):
        changes = editing_cells(self.workspace.recipe, self.workspace.run.sheet, cells, deleted)
        self.tab.do(Workspace.change, changes)

    def edit_cell(self):
        note = next(iter(self.workspace.run.sheet.columns))
        self._edit({self.draw.randrange(50): {note: self.tag + "!"}}, [])

    def add_row(self):
        sheet = self.workspace.run.sheet
        self._edit({len(sheet.lines): dict(zip(sheet.columns, [self.tag, "1", "1", "a"], strict=True))}, [])

    def delete_row(self):
        self.shortened.add(self.tag)
        self._edit({}, [self.draw.randrange(50)])

    def type_names(self):
        names = [f"{name} typed for {self.tag}" for name in HEADER]
        self.tab.do(reread, {("read", "names"): names, ("read", "header_row"): 1})

    def rename(self):
        table = self.workspace.run.table
        new = {list(table.columns)[1]: f"x of {self.tag}"}
        self.tab.do(Workspace.change, renaming(self.workspace.recipe, table, new))

    def choose_algorithm(self):
        tree = {"algorithm": self.draw.choice(["cart", "c45-textbook", "id3"]), "max_depth": 3}
        self.tab.do(Workspace.change, {("tree", key): value for key, value in tree.items()})

    def prune(self):
        before = self.workspace.run
        highest = prunable_splits(before, split_tests(before))
        if highest:
            self.pruned.add((self.tag, before.recipe.tree.algorithm))
            self.tab.do(Workspace.change, pruning_at(before.model, highest))
            n_removed = before.model.tree.n_splits - self.workspace.run.model.tree.n_splits
            assert n_removed == len(splits_under(before.model.tree, highest))

    def pin(self):
        self.tab.do(pin, f"pin of {self.tag}")

    def return_to_pin(self):
        if self.workspace.pins:
            self.tab.do(return_to, self.draw.choice(list(self.workspace.pins.values())))

    def undo(self):
        self.tab.do(Workspace.undo)

    def redo(self):
        self.tab.do(Workspace.redo)

    def reload(self):
        tab = self.tab.do(lambda _: None)
        if tab.autosave.is_deleted or tab.workspace.sample:
            return
        self.tabs[self.number] = Tab(self.servers[self.number], tab.address)
        if self.entries.get(tab.address["work"]) is tab:
            assert self.workspace.run.setup == tab.workspace.run.setup
            assert self.workspace.state.table.pins == tab.workspace.state.table.pins
            assert self.workspace.asks_for_target == tab.workspace.asks_for_target

    def restart(self):
        self.servers[self.number] = Storage(self.folder)
        self.reload()

    def remove(self):
        if not self.entries:
            return
        key = self.draw.choice(sorted(self.entries))
        stored = self.tab.autosave.storage
        file = stored.load(key)[0].current.source
        self.tab.autosave.remove(key)
        del self.entries[key]
        left = {entry.key for entry in stored.entries()}
        for tab in self.tabs:
            tab.do(lambda _: None)
        works = {entry.key: stored.load(entry.key)[0] for entry in stored.entries()}
        assert key not in works
        assert left <= works.keys()
        is_in_use = any(work.current.source == file for work in works.values())
        assert is_in_use == (file.content in [path.read_bytes() for path in self.folder.glob("*/files/*")])

    def check_the_page(self):
        shown = self.workspace.run
        fresh = run(shown.setup)
        assert rules_text(shown.model) == rules_text(fresh.model)
        assert shown.headline.as_dict() == fresh.headline.as_dict()
        assert len(shown.sheet.lines) >= N_ROWS or self.tag in self.shortened
        if "helped to prune" in " ".join(map(str, shown.warnings)) or shown.recipe.tree.forced:
            assert (self.tag, shown.recipe.tree.algorithm) in self.pruned
        self.seen_on[self.tag] |= self.names

    def check_the_storage(self):
        stored = self.tab.autosave.storage
        if not self.tab.autosave.is_deleted:
            self.entries.setdefault(self.tab.address["work"], None)
        for key in self.entries:
            setups = stored.load(key)[0].setups
            assert len(set().union(*map(tags, setups))) == 1
        for tab in self.tabs:
            if (key := tab.address["work"]) in self.entries:
                work, own = stored.load(key)[0], Work.of(tab.workspace.state)
                is_its_work = (work.setups, work.position, work.table) == (
                    own.setups,
                    own.position,
                    own.table,
                )
                if is_its_work and (work.question_notes is not None) == tab.workspace.asks_for_target:
                    self.entries[key] = tab
                elif self.entries[key] is tab:
                    self.entries[key] = None


STEPS = [
    *[Visitor.upload, Visitor.choose_sheet, Visitor.prune] * 2,
    *[Visitor.edit_cell, Visitor.add_row, Visitor.delete_row, Visitor.type_names, Visitor.rename],
    *[Visitor.choose_algorithm, Visitor.pin, Visitor.return_to_pin, Visitor.undo, Visitor.redo],
    *[Visitor.reload, Visitor.restart, Visitor.remove],
]


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(8, 40))]
)
def test_random_steps_in_two_tabs(tmp_path, seed):
    visitor = Visitor(tmp_path, seed)
    for visitor.number in (0, 1):
        visitor.choose_algorithm()
    for _ in range(50):
        if visitor.draw.random() < 0.3:
            visitor.number = 1 - visitor.number
        visitor.draw.choice(STEPS)(visitor)
        if visitor.workspace.sample:
            visitor.upload()
        visitor.check_the_page()
        visitor.check_the_storage()
