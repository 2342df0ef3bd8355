"""The formulas that walk the tree.

No formula nests deeper with the tree: each node has a column, with the part of the row that reaches it.
"""

from collections.abc import Sequence

from gainly.core.export.codes import MISSING, Codes, Runs, codes_of
from gainly.core.export.walk import Node, Walk
from gainly.core.export.workbook.cells import Cells
from gainly.core.export.workbook.work import Work
from gainly.core.models.fitted import FittedModel
from gainly.core.support.tolerances import TIE


def _part_taken(work: Work, cell: str, codes: Codes, runs: Runs, share_of_missing: float) -> str:
    """Write the formula for how much of a row at a split goes one way. `cell` holds the row's code.

    It is 1 for a code in `runs`, `share_of_missing` for a missing value, and otherwise 0.
    """
    if len(runs) > 1:
        flags = [int(any(code in run for run in runs)) for code in range(codes.last + 1)]
        known = f"INDEX({work.listed(flags)},{cell}+1)"
    elif runs:
        known = f"({cell}>={runs[0].start})*({cell}<{runs[0].stop})"
    else:
        known = "0"
    return f"IF({cell}={MISSING},{share_of_missing!r},{known})"


def _parts_ending_at_nodes(work: Work, tree_walk: Walk, cells: Cells) -> dict[int, str]:
    """Give, for each node at which a row can end, the formula for how much of the row does."""
    all_codes = codes_of(tree_walk)
    code_cells = [cells.code(codes) for codes in all_codes]
    reaching = {0: "1"}
    ending = {}
    for node in tree_walk.nodes:
        here = reaching[node.number]
        if node.column is None:
            ending[node.number] = here
            continue
        cell = code_cells[node.column]
        codes = all_codes[node.column]
        exits = codes.by_exit(node)
        for branch in node.branches:
            part = f"{here}*{_part_taken(work, cell, codes, exits.get(branch.child, ()), branch.share)}"
            reaching[branch.child] = work.add(part)
        stops_missing = not any(branch.share for branch in node.branches)
        if node.number in exits or stops_missing:
            share_of_missing = 1.0 if stops_missing else 0.0
            part = _part_taken(work, cell, codes, exits.get(node.number, ()), share_of_missing)
            ending[node.number] = f"{here}*{part}"
    return ending


def _add_range(work: Work, formulas: Sequence[str]) -> str:
    """Add formulas to neighbouring columns of Work, and give their range."""
    cells = [work.add(formula) for formula in formulas]
    return f"{cells[0]}:{cells[-1]}"


def _winner(work: Work, model: FittedModel, merits: list[str]) -> str:
    """Give a cell with the predicted class's position, from 1. A tie goes to the first."""
    target = model.tree.target
    if target.threshold:
        positive, least = target.threshold
        # Merits lie between 0 and 1, so 2 wins and -1 loses.
        merits[positive] = f"IF({merits[positive]}>={least - TIE!r},2,-1)"
    cells = [work.add(merit) for merit in merits]
    best = f"MAX({cells[0]}:{cells[-1]})-{target.tolerance!r}"
    are_best = _add_range(work, [f"--({cell}>={best})" for cell in cells])
    return work.add(f"MATCH(1,{are_best},0)")


def output_cells(work: Work, model: FittedModel, tree_walk: Walk, cells: Cells) -> dict[str, str]:
    """Add the formulas that predict, and give the cells that the first sheet shows, by their headings."""
    ending = _parts_ending_at_nodes(work, tree_walk, cells)
    by_number = {node.number: node for node in tree_walk.nodes}
    ends: list[Node] = [by_number[number] for number, _ in model.tree.depth_first() if number in ending]
    parts = _add_range(work, [ending[node.number] for node in ends])

    def total(amounts: list[float]) -> str:
        return f"SUMPRODUCT({parts},{work.listed(amounts)})"

    numbers = work.listed([node.number for node in ends])
    # A row that is shared out is said to end where its largest part does.
    leaf = work.add(f"INDEX({numbers},MATCH(MAX({parts}),{parts},0))")
    if model.is_regression:
        return {"prediction": work.add(total([node.vote[0] for node in ends])), "leaf": leaf}
    classes = range(len(model.classes))
    winner = _winner(work, model, [total([node.vote.get(k, 0.0) for node in ends]) for k in classes])
    shares = _add_range(work, [total([node.shares[k] for node in ends]) for k in classes])
    shown_class = winner if model.positive is None else str(model.positive + 1)
    heading = "probability" if model.positive is None else f"p({model.classes[model.positive]})"
    return {
        "prediction": work.add(f"INDEX({work.listed(model.classes)},{winner})"),
        heading: work.add(f"INDEX({shares},{shown_class})"),
        "leaf": leaf,
    }
