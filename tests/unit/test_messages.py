"""Every sentence is a literal template with named arguments, and no page shows bare words."""

import ast
from string import Formatter

from public import ROOT

from gainly.core.i18n.messages import leaves_phrase, msg, rows_phrase
from gainly.core.recipe.conditions import Interval

SOURCES = [ROOT / "app.py", *sorted(ROOT.glob("core/**/*.py")), *sorted(ROOT.glob("pages/**/*.py"))]
CALLS = [
    (f"{path.relative_to(ROOT).as_posix()}:{node.lineno}", node)
    for path in SOURCES
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
    if isinstance(node, ast.Call)
]
FILLED_LATER = {"other", "key", "most", "column", "gt", "ge", "lt", "le", "max_length", "expected"}
SHOWING = (
    "button",
    "text",
    "caption",
    "info",
    "warning",
    "error",
    "popover",
    "expander",
    "metric",
    "subheader",
)


def is_bare_text(node):
    return isinstance(node, ast.JoinedStr | ast.BinOp) or (
        isinstance(node, ast.Constant) and isinstance(node.value, str)
    )


def test_templates_are_literals_whose_fields_are_the_arguments():
    faults, count = [], 0
    for place, call in CALLS:
        if (name := ast.unparse(call.func)) not in ("msg", "plural"):
            continue
        count, templates = count + 1, call.args[: 1 + (name == "plural")]
        if not all(isinstance(template, ast.Constant) for template in templates):
            faults.append(place)
            continue
        fields = {
            field
            for template in templates
            for _, field, _, _ in Formatter().parse(template.value)
            if field is not None
        }
        if name == "plural":
            fields.discard("count")  # It chooses the template, which need not show it.
        given = {keyword.arg for keyword in call.keywords}
        later = FILLED_LATER if place.startswith(("core/support", "core/recipe")) else set()
        if None not in given and (fields - given - later or given - fields):
            faults.append(place)
    assert (faults, count > 500) == ([], True)


def test_no_error_and_no_widget_takes_bare_text():
    def shows(call):
        name = ast.unparse(call.func)
        return name == "GainlyError" or (name.startswith("st.") and name[3:] in SHOWING)

    assert [place for place, call in CALLS if shows(call) and call.args and is_bare_text(call.args[0])] == []


def test_wording():
    assert [str(leaves_phrase(count)) for count in (1, 2, 1200)] == ["1 leaf", "2 leaves", "1,200 leaves"]
    assert [str(rows_phrase(weight)) for weight in (91.38, 0.2, 1.1)] == ["91 rows", "under 1 row", "1 row"]
    assert str(msg("{name:q} has {values:q}.", name="{x}", values=list("abcdefgh"))) == (
        "“{x}” has “a”, “b”, “c”, “d”, “e”, “f” and 2 more."
    )
    intervals = Interval(high=10000), Interval(-1.5, 10000), Interval(low=10000)
    assert [str(interval.label()) for interval in intervals] == [
        "up to 10,000",
        "over −1.5 up to 10,000",
        "over 10,000",
    ]
