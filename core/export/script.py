"""The few lines of Python that give the tree on screen."""

import pprint

from gainly.core.evaluation.run import Run, Setup
from gainly.core.reading.sheet import Source
from gainly.core.recipe.hand_choices import for_refitting


def _path(source: Source) -> str:
    return f'files("gainly.data") / {source.name!r}' if source.is_bundled else repr(source.name)


def _imports(setup: Setup) -> list[str]:
    is_bundled = setup.source.is_bundled or (setup.test and setup.test.is_bundled)
    return [
        *["from importlib.resources import files", ""] * bool(is_bundled),
        "from gainly.core import Recipe, read_table, train",
    ]


def reproducing_script(result: Run, is_refitted: bool = False) -> str:
    setup = result.setup
    keys = (for_refitting(result.recipe) if is_refitted else result.recipe).as_dict()
    holds_out = len(result.fit.dataset.rows) < len(result.kept.rows) and not is_refitted
    arguments = (
        f"    {key}={pprint.pformat(value, width=100 - len(key), sort_dicts=False, compact=True)},".replace(
            "\n", "\n" + " " * (len(key) + 5)
        )
        for key, value in keys.items()
        if key != "format"
    )
    tested = (
        f"model.read_table({_path(setup.test)})"
        if setup.test and result.test
        else "table.loc[model.held_out]"
        if holds_out
        else "table"
    )
    lines = [
        *_imports(setup),
        "",
        "recipe = Recipe(",
        *arguments,
        ")",
        f"table = read_table({_path(setup.source)}, recipe)",
        f"model = train(table, recipe{', hold_out=True' * holds_out})",
        f"print(model.score({tested}))",
        "model",
    ]
    return "\n".join(lines) + "\n"
