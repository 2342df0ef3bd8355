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
    """The part of a row that takes an exit, given the cell with its code."""
    if len(runs) > 1:
        flags = [int(any(code in run for run in runs)) for code in range(codes.last + 1)]
        known = f"INDEX({work.listed(flags)},{cell}+1)"
    else:
        known = f"({cell}>={runs[0].start})*({cell}<{runs[0].stop})" if runs else "0"
    return f"IF({cell}={MISSING},{share_of_missing!r},{known})"


def _parts_ending(work: Work, found: Walk, cells: Cells) -> dict[int, str]:
    """The part of the row that ends at each node where one can."""
    all_codes = codes_of(found)
    code_cells = [cells.code(codes) for codes in all_codes]
    reaching = {0: "1"}
    ending = {}
    for node in found.nodes:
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
            part = _part_taken(work, cell, codes, exits.get(node.number, ()), float(stops_missing))
            ending[node.number] = f"{here}*{part}"
    return ending


def _range_of(work: Work, formulas: Sequence[str]) -> str:
    cells = [work.add(formula) for formula in formulas]
    return f"{cells[0]}:{cells[-1]}"


def _winner(work: Work, model: FittedModel, merits: list[str]) -> str:
    """The position of the predicted class. A tie goes to the first."""
    target = model.tree.target
    if target.threshold:
        positive, least = target.threshold
        merits[positive] = f"IF({merits[positive]}>={least - TIE!r},2,-1)"
    cells = [work.add(merit) for merit in merits]
    best = f"MAX({cells[0]}:{cells[-1]})-{target.tolerance!r}"
    return work.add(f"MATCH(1,{_range_of(work, [f'--({cell}>={best})' for cell in cells])},0)")


def outputs(work: Work, model: FittedModel, found: Walk, cells: Cells) -> dict[str, str]:
    """The cells of Work that the first sheet shows, by their headings."""
    ending = _parts_ending(work, found, cells)
    by_number = {node.number: node for node in found.nodes}
    ends: list[Node] = [by_number[number] for number, _ in model.tree.depth_first() if number in ending]
    parts = _range_of(work, [ending[node.number] for node in ends])

    def total(amounts: list[float]) -> str:
        return f"SUMPRODUCT({parts},{work.listed(amounts)})"

    numbers = work.listed([node.number for node in ends])
    leaf = work.add(f"INDEX({numbers},MATCH(MAX({parts}),{parts},0))")
    if model.is_regression:
        return {"prediction": work.add(total([node.vote[0] for node in ends])), "leaf": leaf}
    classes = range(len(model.classes))
    winner = _winner(work, model, [total([node.vote.get(k, 0.0) for node in ends]) for k in classes])
    shares = _range_of(work, [total([node.shares[k] for node in ends]) for k in classes])
    asked = winner if model.positive is None else str(model.positive + 1)
    heading = "probability" if model.positive is None else f"p({model.classes[model.positive]})"
    return {
        "prediction": work.add(f"INDEX({work.listed(model.classes)},{winner})"),
        heading: work.add(f"INDEX({shares},{asked})"),
        "leaf": leaf,
    }
