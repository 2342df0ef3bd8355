"""The few lines of Python that give the tree on screen."""

import pprint

from gainly.core.evaluation.run import Run, Setup
from gainly.core.reading.source import Source
from gainly.core.recipe.hand_choices import for_refitting

_WIDTH = 100  # of a recipe's key and value together, in characters


def _path_expression(source: Source) -> str:
    return f'files("gainly.data") / {source.name!r}' if source.is_bundled else repr(source.name)


def _imports(setup: Setup) -> list[str]:
    lines = []
    if setup.source.is_bundled or (setup.test and setup.test.is_bundled):
        lines += ["from importlib.resources import files", ""]
    return [*lines, "from gainly.core import Recipe, read_table, train"]


def _keyword_argument(key: str, value: object) -> str:
    """Write one argument of `Recipe`. The later lines of a long value line up under its first."""
    start = f"    {key}="
    written = pprint.pformat(value, width=_WIDTH - len(key), sort_dicts=False, compact=True)
    return start + written.replace("\n", "\n" + " " * len(start)) + ","


def reproducing_script(result: Run, is_refitted: bool = False) -> str:
    """Write a Python script that trains and scores the run's tree, or its refit on all the rows."""
    setup = result.setup
    recipe = for_refitting(result.recipe) if is_refitted else result.recipe
    arguments = [_keyword_argument(key, value) for key, value in recipe.as_dict().items() if key != "format"]
    holds_out = len(result.fit.dataset.rows) < len(result.kept.rows) and not is_refitted
    hold_out_argument = ", hold_out=True" if holds_out else ""
    if setup.test and (result.test or result.is_test_hidden):
        scored_table = f"model.read_table({_path_expression(setup.test)})"
    elif holds_out:
        scored_table = "table.loc[model.held_out]"
    else:
        scored_table = "table"
    lines = [
        *_imports(setup),
        "",
        "recipe = Recipe(",
        *arguments,
        ")",
        f"table = read_table({_path_expression(setup.source)}, recipe)",
        f"model = train(table, recipe{hold_out_argument})",
        f"print(model.score({scored_table}))",
        "model",
    ]
    return "\n".join(lines) + "\n"
