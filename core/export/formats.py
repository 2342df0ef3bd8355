"""What a model and its working can be exported as.

The command line, Python and the app follow these tables.
"""

from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from gainly.core.export.dot import tree_dot
from gainly.core.export.latex import solution_latex, tree_latex
from gainly.core.export.markdown import solution_markdown
from gainly.core.export.page import check_page, tree_page
from gainly.core.export.pictures import PictureOptions, tree_pdf, tree_png, tree_svg
from gainly.core.export.pmml.document import tree_pmml
from gainly.core.export.python.program import python_program
from gainly.core.export.rasters import check_fonts
from gainly.core.export.segments import segments_csv
from gainly.core.export.sql.query import SqlOptions, sql_program
from gainly.core.export.text import rules_text
from gainly.core.export.word_solution import solution_word
from gainly.core.export.workbook.sheets import check_model_fits_workbook, predicting_workbook
from gainly.core.i18n.messages import Listing, Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.support.errors import GainlyError


class Format(NamedTuple):
    """One kind of file that can be exported, and how to write it."""

    write: Callable[..., str | bytes]  # It takes a model, and then `options` if the format has any.
    label: Message
    file_name: str
    options: type[PictureOptions | SqlOptions] | None = None
    # A quick check that raises the error which `write` would raise. It is None if only writing can tell.
    check: Callable[[FittedModel], object] | None = lambda model: None
    purpose: Literal["reading", "predicting"] = "reading"


FORMATS = {
    "svg": Format(tree_svg, msg("SVG"), "tree.svg", PictureOptions),
    "png": Format(tree_png, msg("PNG"), "tree.png", PictureOptions, check_fonts),
    "pdf": Format(tree_pdf, msg("PDF"), "tree.pdf", PictureOptions, check_fonts),
    "dot": Format(tree_dot, msg("DOT"), "tree.dot", PictureOptions),
    "latex": Format(tree_latex, msg("LaTeX"), "tree.tex", PictureOptions, check=None),
    "rules": Format(rules_text, msg("Rules"), "rules.txt"),
    "segments": Format(segments_csv, msg("Segments as CSV"), "tree-segments.csv"),
    "html": Format(tree_page, msg("Web page"), "tree.html", check=check_page, purpose="predicting"),
    "xlsx": Format(
        predicting_workbook,
        msg("Workbook"),
        "predict.xlsx",
        check=check_model_fits_workbook,
        purpose="predicting",
    ),
    "pmml": Format(tree_pmml, msg("PMML"), "tree.pmml", check=None, purpose="predicting"),
    "python": Format(python_program, msg("Python"), "predict.py", purpose="predicting"),
    "sql": Format(sql_program, msg("SQL"), "predict.sql", SqlOptions),
}
# The formats of a worked solution, by file ending. Their `write` takes a `TrainingResult`, not a model.
SOLUTIONS = {
    ".md": Format(lambda fit, _: solution_markdown(fit), msg("Solution in Markdown"), "solution.md"),
    ".docx": Format(solution_word, msg("Solution in Word"), "solution.docx", check=check_fonts),
    ".tex": Format(solution_latex, msg("Solution in LaTeX"), "solution.tex", check=None),
}
_OPTION_NAMES = {
    PictureOptions: ("show", "style", "title", "size", "merge_leaves"),
    SqlOptions: ("dialect", "table", "leaf", "probabilities"),
    None: (),
}


def formats_taking(option: str) -> list[str]:
    """List the keys of the formats that have an option of this name."""
    return [key for key, entry in FORMATS.items() if option in _OPTION_NAMES[entry.options]]


def exported(model: FittedModel, to: str, options: Mapping[str, Any]) -> str | bytes:
    """Write a model in the format with the key `to`. Refuse an unknown format or option."""
    if to not in FORMATS:
        raise GainlyError(
            msg(
                "There is no format {format:q}. There are {keys:q}.",
                format=to,
                keys=Listing(tuple(FORMATS), None),
            )
        )
    if unsuited := [option for option in options if to not in formats_taking(option)]:
        raise GainlyError(
            msg("The format {format:q} has no option {options:q}.", format=to, options=unsuited)
        )
    write = FORMATS[to].write
    options_class = FORMATS[to].options
    return write(model, options_class(**options)) if options_class else write(model)


def solution_format(file_name: str) -> Format:
    """Choose the format of a worked solution by the ending of its file's name."""
    if (suffix := PurePath(file_name).suffix.lower()) not in SOLUTIONS:
        raise GainlyError(
            msg("The name of a worked solution must end in one of {endings:q}.", endings=list(SOLUTIONS))
        )
    return SOLUTIONS[suffix]
