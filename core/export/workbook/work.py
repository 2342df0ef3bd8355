"""The hidden sheets of a workbook: Work, which has a row for each pasted row, and the Lists that it reads."""

from collections.abc import Mapping, Sequence

ROW = "\0"  # stands for the row's number in a formula
LOCAL_DECIMAL_MARK = "MID(1/2,2,1)"  # the second character of 0.5 or 0,5


def letters(column: int) -> str:
    """Give a column's name in a spreadsheet: A for 0, B for 1, and so on."""
    from xlsxwriter.utility import xl_col_to_name  # It is slow to load.

    return str(xl_col_to_name(column))


def in_this_row(sheet: str, column: str) -> str:
    """Refer to another sheet's cell in the formula's own row.

    A plain reference would not follow a sort or a shift.
    """
    return f"INDEX('{sheet}'!${column}:${column},ROW())"


def column_of(cell: str) -> str:
    """Give the column letters of a cell that `Work.add` returned."""
    return cell.removesuffix(ROW)


def quoted(text: str) -> str:
    """Write text as a literal in a formula."""
    if len(text) == 1 and not text.isprintable():
        return f"_xlfn.UNICHAR({ord(text)})"
    return '"' + text.replace('"', '""') + '"'


def substituted(text: str, replacements: Mapping[str, str]) -> str:
    """Write a formula that makes these replacements in a text, in their order."""
    for old, new in replacements.items():
        text = f"SUBSTITUTE({text},{quoted(old)},{quoted(new)})"
    return text


def number_from(text: str) -> str:
    """Write a formula that reads digits with a decimal point, in any locale."""
    return f'_xlfn.NUMBERVALUE({text},".",",")'


class Work:
    """Collects the formulas of one row of the sheet Work, and the constants that they read from Lists.

    In those formulas, the empty text is a missing value, and #N/A one that cannot be read.
    """

    def __init__(self) -> None:
        self.formulas: list[str] = []
        self.summaries: list[str] = []  # formulas over whole columns of Work, for the first row of Lists
        self.lists: dict[tuple[str | float, ...], int] = {}  # each list of constants, with its row in Lists

    def add(self, formula: str) -> str:
        """Give a formula a column, and return its cell."""
        self.formulas.append(formula)
        return f"{letters(len(self.formulas) - 1)}{ROW}"

    def summary(self, function: str, cell: str) -> str:
        """Give a cell of Lists that applies a function such as MAX to a whole column of Work.

        It is worked out once for all rows, and is 0 if the function fails.
        """
        column = column_of(cell)
        self.summaries.append(f"IFERROR({function}(Work!${column}:${column}),0)")
        return f"Lists!${letters(len(self.summaries) - 1)}$1"

    def listed(self, items: Sequence[str | float]) -> str:
        """Put constants in a row of Lists, unless they are there already, and give their range."""
        row = self.lists.setdefault(tuple(items), len(self.lists) + 2)
        return f"Lists!$A${row}:${letters(len(items) - 1)}${row}"

    def _position(self, matches: str, count: int) -> str:
        """Write a formula for the position, from 1, of the one true value in the array `matches`, or 0."""
        return f"SUMPRODUCT(({matches})*{self.listed(range(1, count + 1))})"

    def position_of_text(self, text: str, texts: Sequence[str]) -> str:
        """Write a formula for a text's position among `texts`, from 1, or 0 if it is not there.

        The usual lookups would ignore case, and read * and ? as wildcards.
        """
        return self._position(f"EXACT({self.listed(texts)},{text})", len(texts)) if texts else "0"

    def position_of_number(self, number: str, numbers: Sequence[float]) -> str:
        """Write a formula for a number's position among `numbers`, from 1, or 0 if it is not there.

        It allows a tiny difference, since Excel keeps only 15 digits of a number that it reads.
        """
        if not numbers:
            return "0"
        return self._position(f"ABS({self.listed(numbers)}-{number})<=5E-15*ABS({number})", len(numbers))

    def chosen(self, position: str, results: Sequence[str | float], otherwise: str) -> str:
        """Write a formula for the result at a position from 1, or for `otherwise` at position 0."""
        if not results:
            return otherwise
        position = self.add(position)
        return f"IF({position}>0,INDEX({self.listed(results)},{position}),{otherwise})"

    def is_plain_number(self, text: str) -> str:
        """Write the condition that text is like -1.5e3. Excel would also make a number of 1-5 or 5%."""
        characters = self.listed("0123456789.+-eE")
        has_no_others = f'SUMPRODUCT(LEN({text})-LEN(SUBSTITUTE({text},{characters},"")))=LEN({text})'
        has_one_sign = f'ISERROR(FIND("-",SUBSTITUTE(LOWER({text}),"e-",""),2))'
        return f'AND({text}<>"",{has_no_others},{has_one_sign},ISNUMBER({number_from(text)}))'
