"""What a model and its working can be exported as.

The command line, Python and the app follow these tables.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from gainly.core.export.pictures import PictureOptions
from gainly.core.export.sql.query import SqlOptions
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
    # What the file does otherwise than the model. Whoever gets the file is told.
    caveats: Callable[[FittedModel], list[Message]] = lambda model: []


def _loaded_on_use(module: str, function: str) -> Callable[..., Any]:
    """Stand in for a function of a module in this package, so that one format loads no others."""
    return lambda *arguments: getattr(import_module(f"{__package__}.{module}"), function)(*arguments)


FORMATS = {
    "svg": Format(_loaded_on_use("pictures", "tree_svg"), msg("SVG"), "tree.svg", PictureOptions),
    "png": Format(
        _loaded_on_use("pictures", "tree_png"),
        msg("PNG"),
        "tree.png",
        PictureOptions,
        _loaded_on_use("rasters", "check_fonts"),
    ),
    "pdf": Format(
        _loaded_on_use("pictures", "tree_pdf"),
        msg("PDF"),
        "tree.pdf",
        PictureOptions,
        _loaded_on_use("rasters", "check_fonts"),
    ),
    "dot": Format(_loaded_on_use("dot", "tree_dot"), msg("DOT"), "tree.dot", PictureOptions),
    "latex": Format(
        _loaded_on_use("latex", "tree_latex"), msg("LaTeX"), "tree.tex", PictureOptions, check=None
    ),
    "rules": Format(_loaded_on_use("text", "rules_text"), msg("Rules"), "rules.txt"),
    "segments": Format(
        _loaded_on_use("segments", "segments_csv"), msg("Segments as CSV"), "tree-segments.csv"
    ),
    "html": Format(
        _loaded_on_use("page", "tree_page"),
        msg("Web page"),
        "tree.html",
        check=_loaded_on_use("page", "check_page"),
        purpose="predicting",
    ),
    "xlsx": Format(
        _loaded_on_use("workbook.sheets", "predicting_workbook"),
        msg("Workbook"),
        "predict.xlsx",
        check=_loaded_on_use("workbook.sheets", "check_model_fits_workbook"),
        purpose="predicting",
    ),
    "pmml": Format(
        _loaded_on_use("pmml.document", "tree_pmml"),
        msg("PMML"),
        "tree.pmml",
        check=None,
        purpose="predicting",
        caveats=_loaded_on_use("pmml.document", "pmml_caveats"),
    ),
    "python": Format(
        _loaded_on_use("python.program", "python_program"), msg("Python"), "predict.py", purpose="predicting"
    ),
    "sql": Format(_loaded_on_use("sql.query", "sql_program"), msg("SQL"), "predict.sql", SqlOptions),
}
# The formats of a worked solution, by file ending. Their `write` takes a `TrainingResult`, not a model.
SOLUTIONS = {
    ".md": Format(
        lambda fit, _: _loaded_on_use("markdown", "solution_markdown")(fit),
        msg("Solution in Markdown"),
        "solution.md",
    ),
    ".docx": Format(
        _loaded_on_use("word_solution", "solution_word"),
        msg("Solution in Word"),
        "solution.docx",
        check=_loaded_on_use("rasters", "check_fonts"),
    ),
    ".tex": Format(
        _loaded_on_use("latex", "solution_latex"), msg("Solution in LaTeX"), "solution.tex", check=None
    ),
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
