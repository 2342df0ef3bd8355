"""A tested column in SQL: whether a cell has one of some codes, and which code it has."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache, partial

from gainly.core.export.codes import MISSING, Codes, Runs
from gainly.core.export.sql.dialects import Dialect
from gainly.core.export.sql.values import Check, Value, cell_of, cut_literal
from gainly.core.models.reading_steps import Derive, LookUp, MissingWords, is_held_exactly
from gainly.core.preparing.features import number_in
from gainly.core.values.timestamps import moment_parts
from gainly.core.values.truths import DIGITS, PAIRS, truth_of

_WHENS_IN_A_CASE = 12
_NO_NUMBER = "-1e300"  # for text that is none. NULL would make NOT IN unknown.
_WORDS_FOR_TRUTHS = [pair for pair in PAIRS if pair != DIGITS]


class Cells(ABC):
    possible: Collection[int]  # the codes that a cell can have
    fallback: int  # the code that is simplest left to ELSE
    checks: list[Check]

    def __init__(self, dialect: Dialect, name: str) -> None:
        self._dialect = dialect
        self._name = name
        self.named: list[str] = []  # the operands that `with_operands` must define

    def _operand(self, sql: str, ending: str = "") -> str:
        """What the conditions write for an expression of the cell."""
        if not self._dialect.names_operands:
            return sql
        name = self._dialect.identifier(self._name + ending)
        self.named.append(f"{sql} AS {name}")
        return f"cell.{name}"

    @abstractmethod
    def have(self, codes: Runs) -> str:
        """The condition that a cell has one of these codes."""

    @abstractmethod
    def code(self) -> str: ...


class NumberCells(Cells):
    def __init__(self, codes: Codes, dialect: Dialect, name: str) -> None:
        super().__init__(dialect, name)
        value = Value(codes.reading, dialect)
        self._value = self._operand(value.sql)
        self._cuts = codes.cuts
        self._literal = cache(partial(cut_literal, codes.reading.feature.notation, dialect))
        self._widened = {
            code: dialect.literal(value.widened_cuts[cut])
            for code, cut in enumerate(codes.cuts)
            if cut in value.widened_cuts
        }
        self.possible = range(MISSING if codes.can_be_missing else 0, codes.last + 1)
        self.fallback = MISSING if codes.can_be_missing else codes.last
        self.checks = value.checks

    def have(self, codes: Runs) -> str:
        options = []
        for run in codes:
            bounds = [f"> {self._literal(self._cuts[run.start - 1])}"] if run.start > 0 else []
            bounds += [f"<= {self._literal(self._cuts[run[-1]])}"] if 0 <= run[-1] < len(self._cuts) else []
            bounds = bounds or ["IS NULL" if MISSING in run else "IS NOT NULL"]
            option = " AND ".join(f"{self._value} {bound}" for bound in bounds)
            if wide := self._widened.get(run.start - 1):
                option += f" AND {self._value} <> {wide}"
            if wide := self._widened.get(run[-1]):
                option = f"({option} OR {self._value} = {wide})"
            options.append(option)
        return " OR ".join(options)

    def _among(self, codes: range) -> str:
        """SQL that finds a number's code among these. With many cuts, the CASE expressions are nested."""
        if len(codes) == 1:
            return str(codes[0])
        size = math.ceil(len(codes) / _WHENS_IN_A_CASE)
        *parts, last = (codes[start : start + size] for start in range(0, len(codes), size))
        steps = (f"WHEN {self.have([range(part.stop)])} THEN {self._among(part)}" for part in parts)
        return f"CASE {' '.join(steps)} ELSE {self._among(last)} END"

    def code(self) -> str:
        known = self._among(range(len(self._cuts) + 1))
        return f"CASE WHEN {self._value} IS NULL THEN {MISSING} ELSE {known} END"


def _as_known_spelling(text: str, step: LookUp, dialect: Dialect) -> str:
    """SQL that maps a cell to the known spelling that it loosely matches."""
    lowered = bare = f"LOWER({text})"
    for mark in " ._,'/-!":
        bare = f"REPLACE({bare}, {dialect.literal(mark)}, '')"
    cases = [f"WHEN {dialect.is_among(dialect.exact.format(text), step.by_spelling)} THEN {text}"]
    for form, spelling in step.loose_spellings.items():
        operand, wanted = (bare, form) if form.isalpha() else (lowered, spelling.lower())
        is_match = f"{dialect.exact.format(operand)} = {dialect.literal(wanted)}"
        cases.append(f"WHEN {is_match} THEN {dialect.literal(spelling)}")
    return f"CASE {' '.join(cases)} ELSE {text} END"


class CategoryCells(Cells):
    def __init__(self, codes: Codes, step: LookUp, dialect: Dialect, name: str) -> None:
        super().__init__(dialect, name)
        column = codes.reading
        self._name_in_file = column.name_in_file
        if column.step(Derive):
            derived = Value(column, dialect)
            self._cell = derived.sql
            self.checks = derived.checks
        else:
            self._cell = cell_of(column, dialect)
            self.checks = []
        missing = column.step(MissingWords) or MissingWords(("",))
        labels = step.spellings | dict.fromkeys(missing.words)
        by_spelling = {spelling: codes.of_label(label) for spelling, label in labels.items()}
        by_value = {
            number: codes.of_label(label)
            for number, label in step.by_value.items()
            if is_held_exactly(number)
        }
        text = f"COALESCE({dialect.trimmed.format(dialect.text.format(self._cell))}, '')"
        if dialect.type_name and not column.step(Derive):
            text = self._as_before_loading(text, by_spelling, dialect.type_name.format(self._cell))
        if step.loose_spellings:
            text = _as_known_spelling(text, step, dialect)
        number = (
            f"CASE WHEN {dialect.is_number.format(text)} THEN {dialect.number.format(text)} "
            f"ELSE {_NO_NUMBER} END"
        )
        # No cell is in both tables. Each has the literals of a code.
        spelled = defaultdict[int, list[str]](list)
        valued = defaultdict[int, list[str]](list)
        for spelling, code in by_spelling.items():
            if number_in(spelling) not in by_value:
                spelled[code].append(dialect.literal(spelling))
        for value, code in by_value.items():
            valued[code].append(dialect.literal(float(value)))
        self._tables = {self._operand(dialect.exact.format(text)): spelled}
        if valued:
            self._tables[self._operand(number, " as a number")] = valued
        self.fallback = codes.of_label(step.otherwise)
        self.possible = {self.fallback, *spelled, *valued}

    def _refuse(self, is_bad: str, text: str) -> None:
        dialect = self._dialect
        message = dialect.literal(
            f"The column {self._name_in_file} must be loaded as text, to keep the spelling of: "
        )
        self.checks.append(Check(is_bad, dialect.concatenated(message, text)))

    def _as_before_loading(self, text: str, codes: Mapping[str, int], type_name: str) -> str:
        """Undo what a loader does to a category: it stores Yes as true, and 9:30 as 09:30:00."""
        dialect = self._dialect
        cases = []
        if any(moment_parts(spelling) for spelling in codes if not spelling.isdigit()):
            is_moment = f"({type_name} = 'date' OR {type_name} LIKE 'time%')"
            self._refuse(f"{is_moment} AND NOT {dialect.is_among(text, codes)}", text)
        for truth, stored in ((False, "false"), (True, "true")):
            spellings = [word for word in codes if truth_of(word, _WORDS_FOR_TRUTHS) is truth]
            is_stored = f"{type_name} = 'boolean' AND {text} = '{stored}'"
            if len({codes[word] for word in spellings}) > 1:
                self._refuse(is_stored, text)
            elif spellings and stored not in spellings:
                cases.append(f"WHEN {is_stored} THEN {dialect.literal(spellings[0])}")
        return f"CASE {' '.join(cases)} ELSE {text} END" if cases else text

    def have(self, codes: Runs) -> str:
        wanted = {code for run in codes for code in run}
        is_negated = self.fallback in wanted
        wanted = set(self.possible) - wanted if is_negated else wanted
        tests = [
            f"{operand} {'NOT ' * is_negated}IN ({', '.join(forms)})"
            for operand, by_code in self._tables.items()
            if (forms := [form for code in sorted(wanted) for form in by_code.get(code, ())])
        ]
        return (" AND " if is_negated else " OR ").join(tests) or f"1 = {int(is_negated)}"

    def code(self) -> str:
        written = str(self.fallback)
        for operand, by_code in reversed(self._tables.items()):
            steps = [f"WHEN {form} THEN {code}" for code, forms in by_code.items() for form in forms]
            written = f"CASE {operand} {' '.join(steps)} ELSE {written} END" if steps else written
        return written


def cells_of(codes: Codes, dialect: Dialect, place: int) -> Cells:
    """The cells of the tested column at that place."""
    name = f"{place + 1}: {codes.reading.feature.name}"  # Names alone could differ only by case.
    look_up = codes.reading.step(LookUp)
    return CategoryCells(codes, look_up, dialect, name) if look_up else NumberCells(codes, dialect, name)


def with_operands(sql: str, cells: Iterable[Cells], between: str = " ") -> str:
    """An expression together with the operands that it names, if it names any."""
    named = f",{between}".join(operand for column in cells for operand in column.named)
    return f"(SELECT {sql}{between}FROM (SELECT{between}{named}) AS cell)" if named else sql
