"""What a model can be exported as. The command line and the app follow this table."""

from collections.abc import Callable
from typing import NamedTuple

from gainly.core.export.dot import tree_dot
from gainly.core.export.png import check_font, tree_png
from gainly.core.export.python import python_program
from gainly.core.export.segments import segments_csv
from gainly.core.export.sql.query import sql_program
from gainly.core.export.text import rules_text
from gainly.core.models.fitted import FittedModel
from gainly.core.render.svg import tree_svg
from gainly.core.support.messages import Message, msg


class Format(NamedTuple):
    write: Callable[[FittedModel], str | bytes]
    label: Message
    file_name: str
    check: Callable[[FittedModel], object] = lambda model: None  # It raises what would make writing fail.


FORMATS = {
    "svg": Format(tree_svg, msg("SVG"), "tree.svg"),
    "png": Format(tree_png, msg("PNG"), "tree.png", lambda model: check_font()),
    "dot": Format(tree_dot, msg("DOT"), "tree.dot"),
    "rules": Format(rules_text, msg("Rules"), "rules.txt"),
    "segments": Format(segments_csv, msg("Segments"), "tree-segments.csv"),
    "python": Format(python_program, msg("Python"), "predict.py"),
    "sql": Format(sql_program, msg("SQL"), "predict.sql"),
}
