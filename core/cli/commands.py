"""gainly train, predict and export."""

import json
from typing import Any

import click

from gainly.core import files
from gainly.core.cli.shared import emit, output_options, run_of, training_options, warn, write_table
from gainly.core.errors import counted
from gainly.core.exporting.formats import FORMATS
from gainly.core.exporting.predictions import Output, predictions
from gainly.core.exporting.text import tree_text
from gainly.core.model import load_learned
from gainly.core.model_file import model_json
from gainly.core.predicting import read_for
from gainly.core.reading.sheet import Source
from gainly.core.scoring.run import Run, refitted
from gainly.core.scoring.scored import Scored


def _counts(scored: Scored | None) -> dict[str, int] | None:
    return {"correct": scored.correct, "total": scored.total} if scored else None


def _as_json(result: Run) -> str:
    tree = result.learned.tree
    summary = {
        "nodes": tree.n_nodes,
        "splits": tree.n_splits,
        "leaves": tree.n_leaves,
        "warnings": result.messages,
        "train": _counts(result.train),
        "test": _counts(result.test),
    }
    return json.dumps(summary, ensure_ascii=False) + "\n"


def _as_text(result: Run) -> str:
    tree = result.learned.tree
    sizes = (
        counted(tree.n_nodes, "node"),
        counted(tree.n_splits, "split"),
        counted(tree.n_leaves, "leaf", "leaves"),
    )
    lines = [tree_text(result.learned), f"Target: {result.recipe.target}", ", ".join(sizes)]
    for name, scored in (
        ("Training", result.train),
        ("Validation", result.validation),
        ("Test", result.test),
    ):
        if scored:
            right = f"{scored.correct:,} of {scored.total:,} right ({scored.accuracy:.1%})"
            lines.append(f"{name}: {right}, majority baseline {scored.baseline:.1%}, on {scored.source}")
    return "\n".join(lines) + "\n"


@click.command()
@training_options
@click.option("--save", metavar="M.json", help="Write the model file.")
@click.option("--refit", is_flag=True, help="Save a model grown on all of TABLE, held-out rows included.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of the tree.")
def train(save: str | None, refit: bool, as_json: bool, **training: Any) -> None:
    """Grow a tree from TABLE, and print it with its scores."""
    if refit and save is None:
        raise click.UsageError("--refit needs --save.")
    result = run_of(**training)
    if save is not None:
        files.write_whole(save, model_json(refitted(result) if refit else result.learned))
    warn([] if as_json else result.messages)
    emit(_as_json(result) if as_json else _as_text(result))


@click.command()
@click.argument("model")
@click.argument("table")
@output_options
@click.option("--name", default="prediction", show_default=True, help="The name of the predicted column.")
@click.option("--id", "id_column", metavar="COLUMN", help="Copy this column of TABLE to the front.")
@click.option(
    "--id-name", metavar="NAME", help="Rename that column or, without --id, number the rows from 1."
)
@click.option("--probabilities", is_flag=True, help="Add each class's share.")
def predict(model: str, table: str, output: str | None, verbatim: bool, **columns: Any) -> None:
    """Predict each row of TABLE with the model file MODEL."""
    learned = load_learned(model)
    frame, warnings = predictions(learned, *read_for(learned, Source.at(table)), Output(**columns))
    warn(warnings)
    write_table(frame, output, verbatim)


@click.command()
@click.argument("model")
@click.option("--to", type=click.Choice(list(FORMATS)), required=True)
def export(model: str, to: str) -> None:
    """Print the model file MODEL as a picture, as rules or as a program."""
    emit(FORMATS[to].write(load_learned(model)))
