"""The whole query: a nested CASE and, if the tree shares rows out, a recursive part for those rows alone."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from gainly.core.explain.segment_names import names_of_leaves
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
    table: str = "data"  # NAME, or SCHEMA.NAME
    leaf: bool = False  # whether to add each row's leaf
    probabilities: bool = False  # whether to add each class's probability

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
class _OutputColumn:
    """A column that the query adds to the table."""

    name: str
    at_node: Callable[[int], str]  # It writes the value for a row that ends at a node.
    if_shared: str  # SQL for the value of a row that is shared out
    is_number: bool = False


def _output_columns(
    model: FittedModel, tree_walk: Walk, options: SqlOptions, dialect: Dialect
) -> Iterator[_OutputColumn]:
    tree = model.tree
    literal = cache(dialect.literal)
    if model.is_regression:
        yield _OutputColumn(
            "prediction", lambda node: literal(tree.prediction[node]), "shared.merit", is_number=True
        )
    else:
        labels = " ".join(f"WHEN {k} THEN {literal(label)}" for k, label in enumerate(model.classes))
        yield _OutputColumn(
            "prediction",
            lambda node: literal(model.classes[tree.prediction[node]]),
            f"CASE shared.class {labels} END",
        )
    if options.leaf:
        yield _OutputColumn("leaf", str, "shared.leaf")
    if options.leaf and (names := names_of_leaves(model)):
        by_leaf = " ".join(f"WHEN {leaf} THEN {literal(name)}" for leaf, name in names.items())
        yield _OutputColumn(
            "segment_name",
            lambda node: literal(names.get(node, "")),
            f"CASE shared.leaf {by_leaf} ELSE {literal('')} END",
        )
    if not options.probabilities:
        return
    require_classes(model)
    shares = {node.number: node.shares for node in tree_walk.nodes}
    for k, label in enumerate(model.classes):

        def share(node: int, k: int = k) -> str:
            return literal(shares[node][k])

        yield _OutputColumn(dialect.identifier(f"p({label})"), share, f"shared.p{k}", is_number=True)


def _branch_rows(tree_walk: Walk, paths: Paths) -> Iterator[tuple[float, ...]]:
    """Yield the rows of gainly_branch: (node, tested column, lowest code, highest code, child, share).

    For codes that stop at a split, the child is the complement (~) of the split's number.
    """
    for node in tree_walk.nodes:
        if node.column is None:
            continue
        for destination, codes in paths.exits[node.number].items():
            if destination is None:
                for branch in node.branches:
                    if branch.share:
                        yield node.number, node.column, MISSING, MISSING, branch.child, branch.share
            else:
                child = ~destination if destination == node.number else destination
                yield from ((node.number, node.column, run[0], run[-1], child, 1.0) for run in codes)


def _outcome_rows(model: FittedModel, tree_walk: Walk, paths: Paths) -> Iterator[tuple[float, ...]]:
    """Yield the rows of gainly_outcome: (node, leaf, depth-first place, class, merit, share).

    There is one for each class of each node at which a row can end. If that node is a split, the first value
    is the complement (~) of its number, as in gainly_branch.
    """
    places = {node: place for place, (node, _) in enumerate(model.tree.depth_first())}
    for node in tree_walk.nodes:
        number = node.number
        if node.branches and number not in paths.exits[number]:
            continue
        end = ~number if node.branches else number
        for k, merit in node.vote.items():
            share = node.shares[k] if node.shares else 0.0
            yield end, number, places[number], k, merit, share


def _literal_table(rows: Sequence[tuple[float, ...]], dialect: Dialect) -> str:
    """Write rows of numbers as SQL that can stand as a table."""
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
    """Write one SELECT that predicts each row of a database's table as the model does."""
    options = options or SqlOptions()
    tree = model.tree
    dialect = DIALECTS[options.dialect]
    name_parts = options.table.split(".")
    if not all(name_parts):
        raise GainlyError(
            msg("{name:q} is not the name of a table. Write NAME, or SCHEMA.NAME.", name=options.table)
        )
    tree_walk = walk(model, with_empty_leaves=options.leaf)
    codes = codes_of(tree_walk)
    cells = [cells_of(column, dialect, place) for place, column in enumerate(codes)]
    paths = Paths(tree_walk, codes, cells)
    outputs = list(_output_columns(model, tree_walk, options, dialect))
    if paths.shares_rows and dialect.most_recursions and paths.depth >= dialect.most_recursions:
        raise GainlyError(
            msg("{database} cannot follow a tree this deep. Limit its depth.", database=dialect.name)
        )
    names = [name_in_file(model.recipe.read, name).casefold() for name in model.types]
    added = ["leaf"] if options.leaf else []
    if options.leaf and names_of_leaves(model):
        added.append("segment_name")
    if options.probabilities:
        added += [f"p({label})" for label in model.classes]
    if taken := [name for name in added if name.casefold() in names]:
        raise GainlyError(
            msg("The table has a column {names:q} already, so the query cannot add it.", names=taken)
        )
    shared = None
    if paths.shares_rows:
        shared = {
            "codes": [with_operands(column.code(), [column]) for column in cells],
            "branches": _literal_table(list(_branch_rows(tree_walk, paths)), dialect),
            "outcomes": _literal_table(list(_outcome_rows(model, tree_walk, paths)), dialect),
        }
    table = "data"
    if options.table != "data":
        table = ".".join(map(dialect.identifier, name_parts)) + " AS data"
    return TEMPLATES.get_template("predict.sql.jinja").render(
        dialect=dialect,
        table=table,
        outputs=[
            (output, with_operands(_NEW_LINE.join(paths.case(output.at_node)), cells, _NEW_LINE))
            for output in outputs
        ],
        shared=shared,
        checks=list(dict.fromkeys(check.condition(dialect) for column in cells for check in column.checks)),
        has_dates=any(feature.type.key == "date" for feature in model.inputs),
        date_layouts=_date_layouts(model),
        n_shares=len(model.classes) if options.probabilities else 0,
        options=options,
        threshold=tree.target.threshold,
        tie=TIE,
        tolerance=tree.target.tolerance,
        names_clash=len(set(names)) < len(names),
        hides_columns="prediction" in names,
    )
