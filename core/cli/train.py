"""gainly train."""

import json
from typing import Any

import click

from gainly.core.cli.options import (
    emit,
    names_in,
    picture_options,
    warn,
)
from gainly.core.cli.progress import showing_progress
from gainly.core.cli.training import train_from_options, training_options
from gainly.core.cli.wording import command, option
from gainly.core.evaluation.documents import scores_with_subgroups
from gainly.core.evaluation.run import Run, refitted
from gainly.core.evaluation.subgroups import subgroups_of
from gainly.core.explain.diagnostic_table import (
    about_subgroups,
    diagnostic_line,
    subgroup_warnings,
    subgroups_frame,
)
from gainly.core.explain.flagging import expectation_in_words, rule_in_words
from gainly.core.explain.scores import headline, score_line
from gainly.core.explain.segment_names import dropped_names_note
from gainly.core.export.formats import solution_format
from gainly.core.export.pictures import PictureOptions, check_facts
from gainly.core.export.text import tree_text
from gainly.core.i18n.messages import Message, joined, leaves_phrase, msg, plural, sentences
from gainly.core.models.model_file import model_json
from gainly.core.preparing.filters import filter_note
from gainly.core.recipe.hand_choices import refit_hand_choices_note
from gainly.core.recipe.purposes import purpose_of
from gainly.core.render.tables import as_shown
from gainly.core.support import files
from gainly.core.support.lines import one_line


def _as_json(result: Run) -> str:
    tree = result.model.tree
    summary: dict[str, object] = {
        "nodes": tree.n_nodes,
        "splits": tree.n_splits,
        "leaves": tree.n_leaves,
        "warnings": list(map(str, [*result.messages, *subgroup_warnings(subgroups_of(result.test))])),
        "train": result.train.as_dict(),
    }
    if result.validation:
        summary["validation"] = result.validation.as_dict()
    summary["test"] = scores_with_subgroups(result.test) if result.test else None
    return json.dumps(summary, ensure_ascii=False) + "\n"


def _lines_on_the_purpose(result: Run) -> list[Message | None]:
    """Say what a tree that finds segments or catches cases achieves. For any other, give nothing."""
    scored = result.headline
    purpose = purpose_of(result.recipe)
    if purpose == "predict":
        return []
    summary = headline(result.model, scored, scored is not result.train, is_tuned_on_test=False)
    if purpose == "segments":
        return [summary]
    return [rule_in_words(result.model), expectation_in_words(result.fit), summary, diagnostic_line(scored)]


def _lines_on_subgroups(result: Run) -> list[Message]:
    subgroups = subgroups_of(result.test)
    if subgroups is None:
        return []
    lines = [about_subgroups(subgroups)]
    frame = as_shown(subgroups_frame(subgroups))
    for name, *cells in frame.itertuples(index=False):
        headed = zip(frame.columns[1:], cells, strict=True)
        figures = [msg("{parameter} {value}", parameter=heading, value=cell) for heading, cell in headed]
        lines.append(msg("{measure}: {finding}", measure=name, finding=joined(figures, msg("; "))))
    return [*lines, *subgroup_warnings(subgroups)]


def _as_text(result: Run) -> str:
    tree = result.model.tree
    sizes = [
        plural("{count} node", "{count} nodes", tree.n_nodes),
        plural("{count} split", "{count} splits", tree.n_splits),
        leaves_phrase(tree.n_leaves),
    ]
    if tree.n_empty_leaves:
        sizes.append(msg("{count} of them empty", count=tree.n_empty_leaves))
    lines = [
        msg("Target: {column}", column=result.recipe.target),
        filter_note(result.recipe),
        joined(sizes, msg(", ")),
    ]
    parts = (
        (msg("Training"), result.train),
        (msg("Validation"), result.validation),
        (msg("Test"), result.test),
    )
    lines += [score_line(part, scored) for part, scored in parts if scored]
    lines += [*_lines_on_the_purpose(result), *_lines_on_subgroups(result)]
    return tree_text(result.model) + "".join(f"\n{one_line(str(line))}" for line in lines if line) + "\n"


@command(msg("Grow a tree from TABLE, and print it with its scores."))
@training_options
@option("--save", metavar="M.json", help=msg("Write the model file."))
@option("--save-recipe", metavar="R.json", help=msg("Write the recipe, to edit and give to --recipe."))
@option("--refit", is_flag=True, help=msg("Save a model grown on all of TABLE, held-out rows included."))
@option("--json", "as_json", is_flag=True, help=msg("Print one JSON object in place of the tree."))
@option("--solution", metavar="FILE", help=msg("Write the worked solution, as .md, .docx or .tex."))
@picture_options
def train(
    save: str | None,
    save_recipe: str | None,
    refit: bool,
    as_json: bool,
    solution: str | None,
    show: str | None,
    style: str | None,
    **training: Any,
) -> None:
    if refit and save is None:
        raise click.UsageError(str(msg("--refit needs --save.")))
    if (show or style) and solution is None:
        raise click.UsageError(str(msg("--show and --style need --solution.")))
    facts = names_in(show, ()) if show else ()
    check_facts(facts)
    write_solution = solution_format(solution).write if solution else None
    result = train_from_options(**training)
    if write_solution:
        emit(write_solution(result.fit, PictureOptions(facts, style or "colour", result.fit)), solution)
    if save_recipe is not None:
        result.recipe.save(save_recipe)
    if save is not None:
        with showing_progress() as progress:
            model = refitted(result, progress=progress).model if refit else result.model
        files.write_whole(save, model_json(model))
        if refit and (hand_choices_note := refit_hand_choices_note(result.recipe.tree)):
            warn([sentences(msg("The saved tree was grown on all the rows."), hand_choices_note)])
    if as_json:
        emit(_as_json(result))
    else:
        warn(filter(None, [*result.messages, dropped_names_note(result.model)]))
        emit(_as_text(result))
