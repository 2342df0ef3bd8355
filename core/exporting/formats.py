"""What a model can be exported as."""

from collections.abc import Callable
from typing import NamedTuple

from gainly.core.exporting.dot import tree_dot
from gainly.core.exporting.programs import python_program, sql_program
from gainly.core.exporting.text import rules_text
from gainly.core.learned import Learned
from gainly.core.showing.svg import tree_svg


class Format(NamedTuple):
    write: Callable[[Learned], str]
    label: str
    file_name: str


FORMATS = {
    "svg": Format(tree_svg, "SVG", "tree.svg"),
    "dot": Format(tree_dot, "DOT", "tree.dot"),
    "rules": Format(rules_text, "Rules", "rules.txt"),
    "python": Format(python_program, "Python", "predict.py"),
    "sql": Format(sql_program, "SQL", "predict.sql"),
}
