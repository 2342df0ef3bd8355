"""The tree as a workbook whose formulas predict.

No formula nests deeper with the tree: each node has a column, with the part of the row that reaches it.
"""

import io
from typing import Any

import numpy as np

from gainly.core.explain.rules import Rules
from gainly.core.export.columns import RawColumn
from gainly.core.export.walk import Branch, Node, Walk, refuse_what_only_programs_read, spellings_of, walk
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import CategoryFeature
from gainly.core.reading.cells import ALWAYS_MISSING
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import TIE
from gainly.core.values.notations import DAY, DURATIONS, DateNotation
from gainly.core.values.numbers import spelled

_MOST_NODES, _MOST_CLASSES = 2_000, 200
_MOST_ROWS, _FEWEST_ROWS, _MOST_FORMULAS = 1_000, 200, 100_000
_ROW = "\0"  # stands for the row's number in a formula
_DAYS_TO_1970 = 25_569
_PARTS = {"year": "YEAR({})", "month": "MONTH({})", "weekday": "WEEKDAY({},2)"}


def _letters(column: int) -> str:
    from xlsxwriter.utility import xl_col_to_name

    return str(xl_col_to_name(column))


class _Formulas:
    """The formulas of one row of the sheet Work, and the lists that they look up on the sheet Lists."""

    def __init__(self, model: FittedModel, found: Walk, sheet: str) -> None:
        self.model, self.found = model, found
        self.cells = {name: f"'{sheet}'!{_letters(place)}{_ROW}" for place, name in enumerate(found.inputs)}
        self.work, self.lists = list[str](), list[list[Any]]()

    def _column(self, formula: str) -> str:
        self.work.append(formula)
        return f"{_letters(len(self.work) - 1)}{_ROW}"

    def listed(self, items: list[Any]) -> str:
        self.lists.append(items)
        return f"Lists!$A${len(self.lists)}:${_letters(len(items) - 1)}${len(self.lists)}"

    def _place_among(self, text: str, texts: list[str]) -> str:
        """The position of a text, or 0. Lookups would ignore case, and read * and ? as wildcards."""
        return f"SUMPRODUCT(EXACT({self.listed(texts)},{text})*{self.listed(list(range(1, len(texts) + 1)))})"

    def _raw_number(self, column: RawColumn) -> str:
        cell, notation = self.cells[column.feature.name], column.feature.notation
        number = cell
        if isinstance(notation, DateNotation):
            days = (
                f"MOD({cell},1)" if notation.shows == "time" else f"IF({cell}<61,NA(),{cell}-{_DAYS_TO_1970})"
            )
            number = f"ROUND({days}*{DAY},3)"
        elif notation == DURATIONS:
            number = f"ROUND({cell}*{DAY},3)"
        elif notation.suffix == "%":
            number = f'IF(LEFT(CELL("format",{cell}),1)="P",ROUND({cell}*100,12),{cell})'
        if markers := column.missing_numbers:
            number = f'IF(SUMPRODUCT(--({self.listed(list(markers))}={number}))>0,"",{number})'
        words = self._place_among(f"TRIM({cell})", [marker for marker in column.missing if marker])
        return self._column(f'IF(ISNUMBER({cell}),{number},IF(OR(TRIM({cell})="",{words}>0),"",NA()))')

    def _derived(self, column: RawColumn) -> str:
        assert column.derived
        cells, operation = list(map(self._raw_number, column.sources)), column.derived.operation
        first, second = cells[0], cells[-1]
        if operation == "hour":
            value = f"INT(MOD({first},{DAY})/3600)"
        elif operation in _PARTS:
            value = _PARTS[operation].format(f"INT({first}/{DAY})+{_DAYS_TO_1970}")
        elif operation == "ratio":
            value = f'IF({second}=0,"",{first}/{second})'
        else:
            is_dates = isinstance(column.sources[0].feature.notation, DateNotation)
            value = f"({first}{column.derived.symbol}{second})" + f"/{DAY}" * is_dates
        return self._column(f'IF(OR({first}="",{second}=""),"",{value})')

    def _category(self, column: RawColumn, feature: CategoryFeature) -> str:
        """The value's position from 1, with one more for an unseen value; or empty if it is missing."""
        cell, known, unseen = self.cells[feature.name], spellings_of(column), len(feature.values) + 1

        def code(label: str | None) -> int:
            place = None if label is None else feature.position_of(label)
            return 0 if label is None else unseen if place is None else place + 1

        plain = f'IF(ISNUMBER(FIND("  ",{cell})),{cell}&"",TRIM(SUBSTITUTE({cell},_xlfn.UNICHAR(160)," ")))'
        text = self._column(f'IF(ISLOGICAL({cell}),IF({cell},"TRUE","FALSE"),{plain})')
        texts = [spelling for spelling in known if spelling]
        exact = self._column(self._place_among(f'{cell}&""', texts))
        place = self._column(f"IF({exact}>0,{exact},{self._place_among(text, texts)})")
        # A cell that only Gainly could match, such as 3.00 as text, is an error and no unseen value.
        doubtful = (
            f"OR({text}<>TRIM({text}){f',AND(ISTEXT({cell}),ISNUMBER({text}+0))' if column.by_value else ''})"
        )
        others = f"IF({doubtful},NA(),{unseen if feature.rest is None else code(feature.rest)})"
        codes = self.listed([code(known[spelling]) for spelling in texts])
        found = self._column(
            f'IF({text}="",{code(known[ALWAYS_MISSING[0]])},IF({place}>0,INDEX({codes},{place}),{others}))'
        )
        return self._column(f'IF({found}=0,"",{found})')

    def _value(self, column: RawColumn) -> str:
        if isinstance(column.feature, CategoryFeature):
            return self._category(column, column.feature)
        value, fill = (
            self._derived(column) if column.derived else self._raw_number(column),
            column.feature.fill,
        )
        return value if fill is None else self._column(f'IF({value}="",{spelled(float(fill))},{value})')

    def _takes(self, node: Node, branch: Branch, value: str) -> str:
        feature = self.found.columns[node.column or 0].feature
        if isinstance(feature, CategoryFeature):
            named = {label for other in node.branches for label in other.values}
            flags = [
                label not in named if branch.is_otherwise else label in branch.values
                for label in feature.values
            ]
            return f"INDEX({self.listed([*map(int, flags), int(branch.is_otherwise)])},{value})"
        ranges = (
            [ends for other in node.branches for ends in other.ranges]
            if branch.is_otherwise
            else branch.ranges
        )
        if not ranges:
            return str(int(branch.is_otherwise))
        lows = self.listed([-1e307 if low is None else low for low, _ in ranges])
        highs = self.listed([1e307 if high is None else high for _, high in ranges])
        return (
            "(1-" * branch.is_otherwise
            + f"SUMPRODUCT(({lows}<{value})*({value}<={highs}))"
            + ")" * branch.is_otherwise
        )

    def ends(self) -> tuple[str, list[Node]]:
        """The range that holds the part of the row that ends at each node, and those nodes."""
        values, reach = list(map(self._value, self.found.columns)), {0: self._column("1")}
        ending: dict[int, str] = {}
        for node in self.found.nodes:
            here, first = reach[node.number], len(self.work)
            for branch in node.branches:
                value = values[node.column or 0]
                reach[branch.child] = self._column(
                    f'{here}*IF({value}="",{branch.share!r},{self._takes(node, branch, value)})'
                )
            if not node.branches:
                ending[node.number] = here
            elif not any(branch.is_otherwise for branch in node.branches):
                onward = f"SUM({_letters(first)}{_ROW}:{reach[node.branches[-1].child]})"
                ending[node.number] = f"ROUND({here}-{onward},13)"
        parts = list(map(self._column, ending.values()))
        return f"{parts[0]}:{parts[-1]}", [node for node in self.found.nodes if node.number in ending]

    def outputs(self) -> dict[str, str]:
        """The formulas of the first sheet, by their headings."""
        model, tree, (ends, nodes) = self.model, self.model.tree, self.ends()
        numbers = [node.number for node in nodes]
        leaf = self._column(f"INDEX({self.listed(list(numbers))},MATCH(MAX({ends}),{ends},0))")

        def total(amounts: list[float]) -> str:
            return f"SUMPRODUCT({ends},{self.listed(list(amounts))})"

        if not model.classes:
            return {"prediction": self._column(total([node.vote[0] for node in nodes])), "leaf": leaf}
        merits = [total([node.vote.get(k, 0.0) for node in nodes]) for k in range(len(model.classes))]
        if threshold := tree.target.threshold:
            merits[threshold[0]] = f"IF({merits[threshold[0]]}>={threshold[1] - TIE!r},2,-1)"
        cells = [self._column(merit) for merit in merits]
        best = f"MAX({cells[0]}:{cells[-1]})-{tree.target.tolerance!r}"
        flags = [self._column(f"--({cell}>={best})") for cell in cells]
        winner = self._column(f"MATCH(1,{flags[0]}:{flags[-1]},0)")
        shares = tree.statistics[numbers] / tree.weight[numbers, None]
        by_class = [self._column(total(share.tolist())) for share in np.transpose(shares)]
        asked = winner if model.positive is None else str(model.positive + 1)
        heading = "probability" if model.positive is None else f"p({model.classes[model.positive]})"
        return {
            "prediction": self._column(f"INDEX({self.listed(list(model.classes))},{winner})"),
            heading: self._column(f"INDEX({by_class[0]}:{by_class[-1]},{asked})"),
            "leaf": leaf,
        }


def check_workbook_of(model: FittedModel) -> Walk:
    found = walk(model)
    refuse_what_only_programs_read(found, msg("A workbook"))
    n_values = max((len(column.feature.raw_values) for column in found.columns), default=0)
    if max(len(found.nodes), n_values) > _MOST_NODES or len(model.classes) > _MOST_CLASSES:
        problem = msg(
            "A workbook holds up to {nodes} nodes or categories, and {classes} classes. Prune the tree, or "
            "export Python.",
            nodes=_MOST_NODES,
            classes=_MOST_CLASSES,
        )
        raise GainlyError(problem)
    if any(
        column.spans_zones or getattr(column.feature.notation, "is_utc", False)
        for column in (*found.columns, *found.inputs.values())
    ):
        raise GainlyError(
            msg("A workbook's times have no zones, which this tree needs. Export Python or SQL.")
        )
    return found


def _write_rules(sheet: Any, model: FittedModel, found: Walk, n_rows: int, bold: Any) -> None:
    notes = [
        msg(
            "Paste up to {count} rows under the headings of the first sheet. A missing value is empty, or "
            "a ?.",
            count=n_rows,
        ),
        msg(
            "Numbers, dates and durations must be real ones, and not text. A cell that cannot be read "
            "gives #N/A."
        ),
    ]
    for row, note in enumerate(notes):
        sheet.write_string(row, 0, str(note))
    for column, heading in enumerate((msg("Leaf"), msg("Prediction"), msg("Rows"), msg("Segment"))):
        sheet.write_string(3, column, str(heading), bold)
    rules = Rules(model, in_full=True)
    for row, node in enumerate((node.number for node in found.nodes if not node.branches), 4):
        sheet.write_number(row, 0, node)
        sheet.write_string(row, 1, model.written(model.tree.prediction[node]))
        sheet.write_number(row, 2, round(float(model.tree.weight[node]), 2))
        sheet.write_string(row, 3, str(rules.in_plain_words(node))[:32_767])
    sheet.set_column(0, 2, 14)


def predicting_workbook(model: FittedModel) -> bytes:
    import xlsxwriter

    found, buffer, title = check_workbook_of(model), io.BytesIO(), str(msg("Predict"))
    formulas = _Formulas(model, found, title)
    outputs, inputs = formulas.outputs(), list(found.inputs.values())
    n_rows = int(np.clip(_MOST_FORMULAS // len(formulas.work), _FEWEST_ROWS, _MOST_ROWS))
    is_empty = f"COUNTA(A{_ROW}:{_letters(len(inputs) - 1)}{_ROW})=0" if inputs else "FALSE"
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        first, rules, work, lists = map(book.add_worksheet, (title, str(msg("Rules")), "Work", "Lists"))
        bold, shaded = book.add_format({"bold": True}), book.add_format({"bold": True, "bg_color": "#d7ece9"})
        for column, heading in enumerate([*(raw.name_in_file for raw in inputs), *outputs]):
            first.write_string(0, column, heading, bold if column < len(inputs) else shaded)
            is_text = column < len(inputs) and isinstance(inputs[column].feature, CategoryFeature)
            first.set_column(
                column,
                column,
                min(max(len(heading) + 2, 12), 40),
                book.add_format({"num_format": "@"}) if is_text else None,
            )
        for row in range(1, n_rows + 1):
            number = str(row + 1)
            for column, formula in enumerate(formulas.work):
                work.write_formula(row, column, formula.replace(_ROW, number), None, "")
            for column, cell in enumerate(outputs.values(), len(inputs)):
                first.write_formula(
                    row, column, f'IF({is_empty},"",Work!{cell})'.replace(_ROW, number), None, ""
                )
        for row, items in enumerate(formulas.lists):
            for column, item in enumerate(items):
                (lists.write_string if isinstance(item, str) else lists.write_number)(row, column, item)
        _write_rules(rules, model, found, n_rows, bold)
        first.freeze_panes(1, 0)
        work.hide()
        lists.hide()
    return buffer.getvalue()
