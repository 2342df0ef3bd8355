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
from gainly.core.reading.labels import number_in
from gainly.core.values.timestamps import moment_parts
from gainly.core.values.truths import DIGITS, PAIRS, truth_of

_WHENS_IN_A_CASE = 12  # at most, in the search for a number's code
_NO_NUMBER = "-1e300"  # It stands for text that is not a number. NULL would make NOT IN unknown.
_WORDS_FOR_TRUTHS = [pair for pair in PAIRS if pair != DIGITS]


class Cells(ABC):
    """Writes the SQL that tests the cells of one column of the tree."""

    possible: Collection[int]  # the codes that a cell can have
    fallback: int  # the code that is simplest left to ELSE
    checks: list[Check]

    def __init__(self, dialect: Dialect, name: str) -> None:
        self._dialect = dialect
        self._name = name
        self.named: list[str] = []  # the operands that `with_operands` must define

    def _operand(self, sql: str, suffix: str = "") -> str:
        """Give the SQL by which conditions refer to an expression of the cell.

        That is the expression itself or, if the dialect names operands, a name that `with_operands` defines.
        """
        if not self._dialect.names_operands:
            return sql
        name = self._dialect.identifier(self._name + suffix)
        self.named.append(f"{sql} AS {name}")
        return f"cell.{name}"

    @abstractmethod
    def has_code_in(self, codes: Runs) -> str:
        """Write the condition that a cell has one of these codes."""

    @abstractmethod
    def code(self) -> str:
        """Write the expression that gives a cell's code."""


class NumberCells(Cells):
    """Tests a column of numbers, dates or durations, by comparing its value with the cuts."""

    def __init__(self, codes: Codes, dialect: Dialect, name: str) -> None:
        super().__init__(dialect, name)
        value = Value(codes.reading, dialect)
        self._value = self._operand(value.sql)
        self._cuts = codes.cuts
        self._literal = cache(partial(cut_literal, codes.reading.feature.notation, dialect))
        # The 32-bit form of a cut, by the code below the cut. It counts as the cut, though it is larger.
        self._widened_cuts = {
            code: dialect.literal(value.widened_cuts[cut])
            for code, cut in enumerate(codes.cuts)
            if cut in value.widened_cuts
        }
        self.possible = range(MISSING if codes.can_be_missing else 0, codes.last + 1)
        self.fallback = MISSING if codes.can_be_missing else codes.last
        self.checks = value.checks

    def has_code_in(self, codes: Runs) -> str:
        return " OR ".join(self._is_in_run(run) for run in codes)

    def _is_in_run(self, run: range) -> str:
        cut_below = run.start - 1  # positions among the cuts
        cut_above = run[-1]
        bounds = []
        if cut_below >= 0:
            bounds.append(f"> {self._literal(self._cuts[cut_below])}")
        if 0 <= cut_above < len(self._cuts):
            bounds.append(f"<= {self._literal(self._cuts[cut_above])}")
        if not bounds:
            bounds.append("IS NULL" if MISSING in run else "IS NOT NULL")
        condition = " AND ".join(f"{self._value} {bound}" for bound in bounds)
        if widened := self._widened_cuts.get(cut_below):
            condition += f" AND {self._value} <> {widened}"
        if widened := self._widened_cuts.get(cut_above):
            condition = f"({condition} OR {self._value} = {widened})"
        return condition

    def _code_among(self, codes: range) -> str:
        """SQL that finds a number's code among these. With many cuts, the CASE expressions are nested."""
        if len(codes) == 1:
            return str(codes[0])
        size = math.ceil(len(codes) / _WHENS_IN_A_CASE)
        *parts, last = (codes[start : start + size] for start in range(0, len(codes), size))
        whens = (
            f"WHEN {self.has_code_in([range(part.stop)])} THEN {self._code_among(part)}" for part in parts
        )
        return f"CASE {' '.join(whens)} ELSE {self._code_among(last)} END"

    def code(self) -> str:
        known = self._code_among(range(len(self._cuts) + 1))
        return f"CASE WHEN {self._value} IS NULL THEN {MISSING} ELSE {known} END"


def _as_known_spelling(text: str, step: LookUp, dialect: Dialect) -> str:
    """SQL that maps a cell to the known spelling that it loosely matches."""
    lowered = f"LOWER({text})"
    bare = lowered  # without spaces and punctuation
    for mark in " ._,'/-!":
        bare = f"REPLACE({bare}, {dialect.literal(mark)}, '')"
    cases = [f"WHEN {dialect.is_among(dialect.exact.format(text), step.by_spelling)} THEN {text}"]
    for form, spelling in step.loose_spellings.items():
        operand, wanted = (bare, form) if form.isalpha() else (lowered, spelling.lower())
        is_match = f"{dialect.exact.format(operand)} = {dialect.literal(wanted)}"
        cases.append(f"WHEN {is_match} THEN {dialect.literal(spelling)}")
    return f"CASE {' '.join(cases)} ELSE {text} END"


class CategoryCells(Cells):
    """Tests a column of categories, by looking for its cell in lists of spellings and of numbers."""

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
        labels = step.spellings | dict.fromkeys(missing.words)  # The label None is a missing value.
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
        # The literals of each code. A cell is matched either by its spelling or by its value, never by both.
        spelling_literals = defaultdict[int, list[str]](list)
        number_literals = defaultdict[int, list[str]](list)
        for spelling, code in by_spelling.items():
            if number_in(spelling) not in by_value:
                spelling_literals[code].append(dialect.literal(spelling))
        for value, code in by_value.items():
            number_literals[code].append(dialect.literal(float(value)))
        self._literals_by_operand = {self._operand(dialect.exact.format(text)): spelling_literals}
        if number_literals:
            self._literals_by_operand[self._operand(number, " as a number")] = number_literals
        self.fallback = codes.of_label(step.otherwise)
        self.possible = {self.fallback, *spelling_literals, *number_literals}

    def _require_loading_as_text(self, is_bad: str, text: str) -> None:
        """Add a check that stops the query where `is_bad` holds, because a loader has changed the cell."""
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
            self._require_loading_as_text(f"{is_moment} AND NOT {dialect.is_among(text, codes)}", text)
        for truth, stored in ((False, "false"), (True, "true")):
            spellings = [word for word in codes if truth_of(word, _WORDS_FOR_TRUTHS) is truth]
            is_stored = f"{type_name} = 'boolean' AND {text} = '{stored}'"
            if len({codes[word] for word in spellings}) > 1:
                self._require_loading_as_text(is_stored, text)
            elif spellings and stored not in spellings:
                cases.append(f"WHEN {is_stored} THEN {dialect.literal(spellings[0])}")
        return f"CASE {' '.join(cases)} ELSE {text} END" if cases else text

    def has_code_in(self, codes: Runs) -> str:
        listed_codes = {code for run in codes for code in run}
        # No list holds every cell with the fallback code, so a test for it rules out the other codes.
        is_negated = self.fallback in listed_codes
        if is_negated:
            listed_codes = set(self.possible) - listed_codes
        operator = "NOT IN" if is_negated else "IN"
        tests = []
        for operand, by_code in self._literals_by_operand.items():
            literals = [literal for code in sorted(listed_codes) for literal in by_code.get(code, ())]
            if literals:
                tests.append(f"{operand} {operator} ({', '.join(literals)})")
        if is_negated:
            return " AND ".join(tests) or "1 = 1"
        return " OR ".join(tests) or "1 = 0"

    def code(self) -> str:
        sql = str(self.fallback)
        for operand, by_code in reversed(self._literals_by_operand.items()):
            whens = [
                f"WHEN {literal} THEN {code}" for code, literals in by_code.items() for literal in literals
            ]
            sql = f"CASE {operand} {' '.join(whens)} ELSE {sql} END" if whens else sql
        return sql


def cells_of(codes: Codes, dialect: Dialect, place: int) -> Cells:
    """Make the writer of SQL for a tested column. `place` is its position among the tested columns."""
    name = f"{place + 1}: {codes.reading.feature.name}"  # Names alone could differ only by case.
    look_up = codes.reading.step(LookUp)
    return CategoryCells(codes, look_up, dialect, name) if look_up else NumberCells(codes, dialect, name)


def with_operands(sql: str, cells: Iterable[Cells], between: str = " ") -> str:
    """Wrap an expression in a subquery that defines the named operands of `cells`, if there are any."""
    named = f",{between}".join(operand for column in cells for operand in column.named)
    return f"(SELECT {sql}{between}FROM (SELECT{between}{named}) AS cell)" if named else sql
