"""The whole query: a nested CASE and, if the tree shares rows out, a recursive part for those rows alone."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from gainly.core.export.programs import TEMPLATES
from gainly.core.export.sql.cells import MISSING, cells_of
from gainly.core.export.sql.dialects import DIALECTS, Dialect
from gainly.core.export.sql.paths import Paths
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import require_classes
from gainly.core.recipe.schema import name_in_file
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import EPSILON, TIE


@dataclass(frozen=True)
class SqlOptions:
    dialect: str = "sqlite"
    table: str = "data"  # Points part a schema's name from the table's.
    leaf: bool = False
    probabilities: bool = False

    def __post_init__(self) -> None:
        if self.dialect not in DIALECTS:
            raise GainlyError(
                msg(
                    "There is no dialect {dialect:q}. There are {keys:q}.",
                    dialect=self.dialect,
                    keys=list(DIALECTS),
                )
            )


@dataclass(frozen=True)
class _Output:
    name: str
    at_node: Callable[[int], str]
    if_shared: str
    is_number: bool = False


def _outputs(model: FittedModel, options: SqlOptions, dialect: Dialect) -> Iterator[_Output]:
    tree, literal = model.tree, cache(dialect.literal)
    if model.is_regression:
        yield _Output("prediction", lambda node: literal(tree.prediction[node]), "shared.merit", True)
    else:
        labels = " ".join(f"WHEN {k} THEN {literal(label)}" for k, label in enumerate(model.classes))
        yield _Output(
            "prediction",
            lambda node: literal(model.classes[tree.prediction[node]]),
            f"CASE shared.class {labels} END",
        )
    if options.leaf:
        yield _Output("leaf", str, "shared.leaf")
    if options.probabilities:
        require_classes(model)
    for k, label in enumerate(model.classes if options.probabilities else ()):

        def share(node: int, k: int = k) -> str:
            return literal(tree.statistics[node, k] / tree.weight[node])

        yield _Output(dialect.identifier(f"p({label})"), share, f"shared.p{k}", True)


def _branch_rows(model: FittedModel, paths: Paths) -> Iterator[tuple[float, ...]]:
    """Yield the branch table's rows. A row that stops at a split goes to the complement (~) of its number."""
    tree = model.tree
    for node, exits in paths.exits.items():
        test = tree.tested_columns.index(tree.column[node])
        for to, codes in exits.items():
            if to is not None:
                yield from ((node, test, run[0], run[-1], ~node if to == node else to, 1.0) for run in codes)
        for child in tree.children(node) if None in exits else ():
            if tree.weight[child] >= EPSILON:
                yield node, test, MISSING, MISSING, child, float(tree.weight[child] / tree.weight[node])


def _outcome_rows(model: FittedModel, paths: Paths) -> Iterator[tuple[float, ...]]:
    tree = model.tree
    for place, (node, _) in enumerate(tree.depth_first()):
        if tree.weight[node] >= EPSILON and (node not in paths.exits or node in paths.exits[node]):
            for k, merit in tree.target.vote(tree.statistics[node]).items():
                share = 0.0 if model.is_regression else float(tree.statistics[node, k] / tree.weight[node])
                yield ~node if node in paths.exits else node, node, place, k, merit, share


def _table_of(rows: Sequence[tuple[float, ...]], dialect: Dialect) -> str:
    if dialect.has_values:
        literal = cache(dialect.literal)
        return "VALUES\n" + ",\n".join(f"  ({', '.join(map(literal, row))})" for row in rows)
    kinds = ["DOUBLE" if isinstance(value, float) else "INT" for value in rows[0]]
    columns = ", ".join(f"c{i} {kind} PATH '$[{i}]'" for i, kind in enumerate(kinds))
    listed = ",\n  ".join(map(json.dumps, rows))
    # DISTINCT makes the server read the text once, and index it.
    return f"SELECT DISTINCT * FROM JSON_TABLE('[\n  {listed}]', '$[*]' COLUMNS ({columns})) AS listed"


def sql_program(model: FittedModel, options: SqlOptions | None = None) -> str:
    options, tree = options or SqlOptions(), model.tree
    dialect, parts = DIALECTS[options.dialect], options.table.split(".")
    if not all(parts):
        raise GainlyError(
            msg("{name:q} is not the name of a table. Write NAME, or SCHEMA.NAME.", name=options.table)
        )
    cells = {column: cells_of(model, column, dialect) for column in tree.tested_columns}
    paths, outputs = Paths(model, cells), list(_outputs(model, options, dialect))
    if paths.shares_rows and len(tree.internal_nodes_by_level) >= (dialect.most_recursions or len(tree)):
        raise GainlyError(
            msg("{database} cannot follow a tree this deep. Limit its depth.", database=dialect.name)
        )
    names = [name_in_file(model.recipe.read, name).casefold() for name in model.types]
    added = ["leaf"] * options.leaf + [f"p({label})" for label in model.classes if options.probabilities]
    if taken := [name for name in added if name.casefold() in names]:
        raise GainlyError(
            msg("The table has a column {names:q} already, so the query cannot add it.", names=taken)
        )
    shared = paths.shares_rows and {
        "codes": [column.code() for column in cells.values()],
        "branches": _table_of(list(_branch_rows(model, paths)), dialect),
        "outcomes": _table_of(list(_outcome_rows(model, paths)), dialect),
    }
    return TEMPLATES.get_template("predict.sql.jinja").render(
        dialect=dialect,
        table="data" if options.table == "data" else f"{'.'.join(map(dialect.identifier, parts))} AS data",
        outputs=[(output, "\n    ".join(paths.case(output.at_node))) for output in outputs],
        shared=shared,
        has_dates=any(feature.type.key == "date" for feature in model.inputs),
        n_shares=len(model.classes) * options.probabilities,
        options=options,
        threshold=tree.target.threshold,
        tie=TIE,
        tolerance=tree.target.tolerance,
        names_clash=len(set(names)) < len(names),
        hides_columns="prediction" in names,
    )
