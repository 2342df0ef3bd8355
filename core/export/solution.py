"""The full worked solution, as Markdown."""

import re
from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from gainly.core.explain.alternatives import METHOD, Alternatives, alternatives
from gainly.core.explain.formulas import branch_formulas, impurity_formula, score_formulas
from gainly.core.explain.node import NodeExplanation, explain_node
from gainly.core.explain.reasons import contents, leaf_reason, pruning_table, split_reason
from gainly.core.explain.rules import as_texts, conditions_at
from gainly.core.explain.subsets import subsets_tried
from gainly.core.export.text import tree_text
from gainly.core.kernels.layout import ONE_VALUE
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.conditions import path_text
from gainly.core.render.tables import HEADINGS
from gainly.core.support.messages import Message, as_is, msg, plural
from gainly.core.support.numbers import score_text

MOST_NODES = 2_000
_COLUMNS_WORKED, _SUBSETS_WORKED = 25, 15


def _code(text: str) -> str:
    """Inside a code span, Markdown leaves every character as it is."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}" if text else ""


def _block(lines: Iterable[str]) -> str:
    return "\n".join(f"    {line}" for text in lines for line in text.splitlines())


def _sentence(message: Message) -> str:
    return message.in_words(quote=_code)


def _table(frame: pd.DataFrame, own_headings: Mapping[str, Message] | None = None) -> str:
    def cell(key: object, value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else score_text(value)
        return (
            _code(str(value)).replace("|", "\\|")
            if key in ("column", "cut", "node", "splits on", "subset", "first branch")
            else str(value)
        )

    rows = [[cell(*pair) for pair in row.items()] for row in frame.to_dict("records")]
    headings = [str((own_headings or {}).get(key) or HEADINGS[key]) for key in frame.columns]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * frame.shape[1], *rows])


def written_path(model: FittedModel, node: int) -> Message:
    return as_is(path_text(model.path_to(node))) if node else msg("the root")


def _candidates(working: NodeExplanation) -> Iterator[str]:
    usable = [column for column in working.ranked() if working.scored.scores.verdict[column] != ONE_VALUE]
    columns = sorted(usable[:_COLUMNS_WORKED])
    for column in columns:
        if branches := working.branches(column):
            formulas = [
                *branch_formulas(working.tree.target, branches),
                *score_formulas(working, column, branches),
            ]
            yield f"{_code(working.model.features[column].name)}:"
            yield _block(formula.text for formula in formulas)
            if (
                isinstance(branches.split, SubsetSplit)
                and len(tried := subsets_tried(working, column).table) > 1
            ):
                yield _table(tried.head(_SUBSETS_WORKED))
    yield _table(working.candidates.loc[columns])
    if hidden := len(usable) - len(columns):
        yield str(
            plural(
                "{count} column with a lower score is not shown.",
                "{count} columns with lower scores are not shown.",
                hidden,
            )
        )


def _alternatives(found: Alternatives) -> Iterator[str]:
    yield _sentence(found.verdict)
    yield _table(found.table, {"loss": found.measure})


def _section(working: NodeExplanation, number: int) -> Iterator[str]:
    model, node, target = working.model, working.node, working.tree.target
    yield f"### {number}. {_code(' and '.join(as_texts(conditions_at(model, node)))) or msg('The root')}"
    yield _sentence(contents(model, node))
    if target.weight(working.statistics) and not target.is_pure(working.statistics):
        yield _block([impurity_formula(target, working.statistics).text])
    if model.tree.stop[node]:
        yield _sentence(leaf_reason(model, node))
        return
    found = alternatives(working)
    yield from _alternatives(found) if found else _candidates(working)
    yield _sentence(split_reason(working))


def worked_solution(fit: TrainingResult) -> str:
    grown, algorithm = fit.grown_model, ALGORITHMS[fit.recipe.tree.algorithm]
    title = msg("Predicting {target:q} with {algorithm}", target=grown.target.name, algorithm=algorithm.name)
    impurity = grown.tree.target.criterion.impurity
    notation = msg("{symbol} stands for {impurity}.", symbol=impurity.symbol, impurity=impurity.name)
    parts = [f"# {_sentence(title)}", str(notation)]
    parts += [f"## {msg('The splits')}", str(METHOD)] if algorithm.is_search else [f"## {msg('Growing')}"]
    pending: list[Iterator[NodeExplanation]] = [iter([explain_node(fit, grown, 0)])]
    number = 0
    while pending and number < MOST_NODES:
        if (working := next(pending[-1], None)) is None:
            pending.pop()
            continue
        number += 1
        parts += _section(working, number)
        pending += [] if grown.tree.stop[working.node] else [working.children()]
    if number < grown.tree.n_nodes:
        parts.append(
            str(
                msg(
                    "The working stops here, after {shown} of {nodes} nodes.",
                    shown=MOST_NODES,
                    nodes=len(grown.tree),
                )
            )
        )
    if fit.pruned_tree.pruned_by.any():
        parts += [f"## {msg('Pruning')}", _table(pruning_table(fit, MOST_NODES, written_path))]
    return "\n\n".join([*parts, f"## {msg('The tree')}", _block([tree_text(fit.model)])]) + "\n"
