"""The whole query: a nested CASE and, if the tree shares rows out, a recursive part for those rows alone."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from gainly.core.export.codes import MISSING, codes_of
from gainly.core.export.programs import TEMPLATES
from gainly.core.export.sql.cells import cells_of, with_operands
from gainly.core.export.sql.dialects import DIALECTS, Dialect
from gainly.core.export.sql.paths import Paths
from gainly.core.export.walk import Walk, walk
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import require_classes
from gainly.core.recipe.schema import name_in_file
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import TIE
from gainly.core.values.notations import DateNotation

_NEW_LINE = "\n    "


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


def _outputs(model: FittedModel, found: Walk, options: SqlOptions, dialect: Dialect) -> Iterator[_Output]:
    tree = model.tree
    literal = cache(dialect.literal)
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
    shares = {node.number: node.shares for node in found.nodes}
    for k, label in enumerate(model.classes if options.probabilities else ()):

        def share(node: int, k: int = k) -> str:
            return literal(shares[node][k])

        yield _Output(dialect.identifier(f"p({label})"), share, f"shared.p{k}", True)


def _branch_rows(found: Walk, paths: Paths) -> Iterator[tuple[float, ...]]:
    """Yield the branch table's rows. A row that stops at a split goes to the complement (~) of its number."""
    for node in found.nodes:
        if node.column is None:
            continue
        for to, codes in paths.exits[node.number].items():
            if to is None:
                sharing = (branch for branch in node.branches if branch.share)
                yield from (
                    (node.number, node.column, MISSING, MISSING, one.child, one.share) for one in sharing
                )
            else:
                child = ~to if to == node.number else to
                yield from ((node.number, node.column, run[0], run[-1], child, 1.0) for run in codes)


def _outcome_rows(model: FittedModel, found: Walk, paths: Paths) -> Iterator[tuple[float, ...]]:
    """Yield a row for each class of each node at which a row can end."""
    places = {node: place for place, (node, _) in enumerate(model.tree.depth_first())}
    for node in found.nodes:
        number = node.number
        if node.branches and number not in paths.exits[number]:
            continue
        for k, merit in node.vote.items():
            share = node.shares[k] if node.shares else 0.0
            yield ~number if node.branches else number, number, places[number], k, merit, share


def _table_of(rows: Sequence[tuple[float, ...]], dialect: Dialect) -> str:
    if dialect.has_values:
        literal = cache(dialect.literal)
        return "VALUES\n" + ",\n".join(f"  ({', '.join(map(literal, row))})" for row in rows)
    kinds = ["DOUBLE" if isinstance(value, float) else "INT" for value in rows[0]]
    columns = ", ".join(f"c{i} {kind} PATH '$[{i}]'" for i, kind in enumerate(kinds))
    listed = ",\n  ".join(map(json.dumps, rows))
    # DISTINCT makes the server read the text once, and index it.
    return f"SELECT DISTINCT * FROM JSON_TABLE('[\n  {listed}]', '$[*]' COLUMNS ({columns})) AS listed"


def _date_layouts(model: FittedModel) -> list[str]:
    """An example of each layout other than ISO that the training table's dates had."""
    notations = (feature.notation for feature in model.inputs)
    examples = (notation.example for notation in notations if isinstance(notation, DateNotation))
    return list(dict.fromkeys(filter(None, examples)))


def sql_program(model: FittedModel, options: SqlOptions | None = None) -> str:
    options = options or SqlOptions()
    tree = model.tree
    dialect = DIALECTS[options.dialect]
    parts = options.table.split(".")
    if not all(parts):
        raise GainlyError(
            msg("{name:q} is not the name of a table. Write NAME, or SCHEMA.NAME.", name=options.table)
        )
    found = walk(model, with_empty_leaves=options.leaf)
    codes = codes_of(found)
    cells = [cells_of(column, dialect, place) for place, column in enumerate(codes)]
    paths = Paths(found, codes, cells)
    outputs = list(_outputs(model, found, options, dialect))
    if paths.shares_rows and dialect.most_recursions and paths.depth >= dialect.most_recursions:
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
        "codes": [with_operands(column.code(), [column]) for column in cells],
        "branches": _table_of(list(_branch_rows(found, paths)), dialect),
        "outcomes": _table_of(list(_outcome_rows(model, found, paths)), dialect),
    }
    return TEMPLATES.get_template("predict.sql.jinja").render(
        dialect=dialect,
        table="data" if options.table == "data" else f"{'.'.join(map(dialect.identifier, parts))} AS data",
        outputs=[
            (output, with_operands(_NEW_LINE.join(paths.case(output.at_node)), cells, _NEW_LINE))
            for output in outputs
        ],
        shared=shared,
        checks=list(dict.fromkeys(check.is_passed(dialect) for column in cells for check in column.checks)),
        has_dates=any(feature.type.key == "date" for feature in model.inputs),
        date_layouts=_date_layouts(model),
        n_shares=len(model.classes) * options.probabilities,
        options=options,
        threshold=tree.target.threshold,
        tie=TIE,
        tolerance=tree.target.tolerance,
        names_clash=len(set(names)) < len(names),
        hides_columns="prediction" in names,
    )
