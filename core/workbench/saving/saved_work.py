"""One table's work as validated data: what is stored for a visitor, and what a project file holds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from gainly.core.evaluation.metrics import METRICS, RMSE, SPECIFICITY, Metric
from gainly.core.evaluation.run import Setup
from gainly.core.evaluation.studies import Study
from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.source import Source
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.schema import Recipe
from gainly.core.support import limits
from gainly.core.support.documents import Part, check_format, parse_json, validated
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import kept_with
from gainly.core.workbench.opening.samples import bundled_file
from gainly.core.workbench.state import UNDO_STEPS, TableState, WorkspaceState
from gainly.core.workbench.studies import FinishedStudy, StudyKind

FORMAT = 3
DAMAGED = msg("This saved work is damaged.")
_MEASURES: dict[str, Metric] = {**METRICS, "rmse": RMSE, "specificity": SPECIFICITY}
Position = Annotated[int, Field(ge=0)]  # an index into a list, such as the files of a document


@dataclass(frozen=True)
class Work:
    """One table's work: its undo history and the state that goes with it."""

    setups: tuple[Setup, ...]  # the undo history
    position: int  # of the current setup
    table: TableState
    # Until the visitor has said which column to predict, this holds the notes that came with the question.
    question_notes: tuple[Message, ...] | None = None

    @classmethod
    def of(cls, state: WorkspaceState) -> "Work":
        """The work on the table that is open, without the undo steps of other tables."""
        history = state.history
        positions = [
            position for position, step in enumerate(history.steps) if step.table == history.current.table
        ]
        setups = tuple(history.steps[position].setup for position in positions)
        return cls(setups, positions.index(history.position), state.table)

    @property
    def current(self) -> Setup:
        return self.setups[self.position]

    @property
    def own_files(self) -> list[Source]:
        """The files of this work itself, without those of earlier tables that its pins may hold."""
        return list(
            dict.fromkeys([*(file for setup in self.setups for file in setup.files), *self.table.files])
        )

    @property
    def sources(self) -> list[Source]:
        """Every file that the work needs, including those of its pins and studies."""
        setups = (
            *self.setups,
            *self.table.pins.values(),
            *(entry.setup for entry in self.table.studies.values()),
        )
        tables = (file for setup in setups for file in setup.files)
        return list(dict.fromkeys([*tables, *self.table.files]))


class _File(Part):
    name: str
    digest: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    is_bundled: bool = False


class _Setup(Part):
    table: Position  # among the files
    recipe: Recipe
    test: Position | None = None


class _Message(Part):
    template: str
    plural_template: str | None = None
    arguments: "dict[str, int | float | str | _Message | list[str | _Message]]" = {}

    def restored(self) -> Message:
        arguments = {key: _restored_argument(argument) for key, argument in self.arguments.items()}
        return Message(self.template, arguments, self.plural_template)


def _restored_argument(argument: object) -> object:
    if isinstance(argument, list):
        return list(map(_restored_argument, argument))
    return argument.restored() if isinstance(argument, _Message) else argument


class _Study(Part):
    kind: StudyKind
    setup: _Setup
    points: dict[str, list[bool | int | float | str | None]]
    source: _Message
    measure: str
    changes: list[list[tuple[tuple[str, ...], Any]]]
    chosen: Position | None = None
    had_test_hidden: bool = False


class _Document(Part):
    format: Literal[1, 2, 3]  # Each format only added keys.
    files: list[_File]
    steps: Annotated[list[_Setup], Field(min_length=1, max_length=UNDO_STEPS + 1)]
    position: Position = 0
    pins: Annotated[dict[str, _Setup], Field(max_length=limits.PINS.most)] = {}
    selected: NodePath = ()
    studies: dict[str, _Study] = {}
    refits: bool = False
    hides_test: bool = False
    has_compared_test_scores: bool = False
    model: Position | None = None
    model_table: Position | None = None
    to_predict: Position | None = None
    question_notes: list[_Message] | None = None
    dismissed: tuple[str, ...] | None = None
    about: dict[str, Any] = {}  # for the list of recent work


def _message_as_data(value: object) -> object:
    """Turn a message, a list of them or one of their arguments into values that JSON can hold."""
    if isinstance(value, Message):
        arguments = {key: _message_as_data(argument) for key, argument in value.arguments.items()}
        return {"template": value.template, "plural_template": value.plural_template, "arguments": arguments}
    if isinstance(value, list | tuple):
        return list(map(_message_as_data, value))
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value)
    return str(value)


def _none_if_not_finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _study_as_data(finished: FinishedStudy) -> dict[str, Any]:
    study = finished.study
    return {
        "kind": finished.kind,
        "points": {
            key: list(map(_none_if_not_finite, column.tolist())) for key, column in study.points.items()
        },
        "source": _message_as_data(study.source),
        "measure": next(key for key, measure in _MEASURES.items() if measure is study.metric),
        "changes": [list(change.items()) for change in study.changes],
        "chosen": study.chosen,
    }


def as_document(work: Work) -> dict[str, Any]:
    """Turn work into the JSON values that `parse_work` reads. Files are named by digest, without content."""
    sources = work.sources
    limits.PROJECT_FILES.check(len(sources))

    def entry(setup: Setup) -> dict[str, Any]:
        return {
            "table": sources.index(setup.source),
            "recipe": kept_with(setup, "as data", setup.recipe.as_dict),
            "test": setup.test and sources.index(setup.test),
        }

    return {
        "format": FORMAT,
        "files": [
            {"name": source.name, "digest": source.digest, "is_bundled": source.is_bundled}
            for source in sources
        ],
        "steps": list(map(entry, work.setups)),
        "position": work.position,
        "pins": {name: entry(setup) for name, setup in work.table.pins.items()},
        "selected": work.table.selected,
        "refits": work.table.refits,
        "hides_test": work.table.hides_test,
        "has_compared_test_scores": work.table.has_compared_test_scores,
        "model": work.table.model and sources.index(work.table.model),
        "model_table": work.table.model_table and sources.index(work.table.model_table),
        "to_predict": work.table.to_predict and sources.index(work.table.to_predict),
        "dismissed": work.table.dismissed,
        "question_notes": None if work.question_notes is None else _message_as_data(work.question_notes),
        "studies": {
            key: _study_as_data(study)
            | {"setup": entry(study.setup), "had_test_hidden": study.had_test_hidden}
            for key, study in work.table.studies.items()
        },
    }


def _restored_source(file: _File, content_of: Callable[[str], bytes]) -> Source:
    """The source for a stored file. A sample stays a sample if this release has the same file."""
    if file.is_bundled and (same := bundled_file(file.name, file.digest)):
        return same
    source = Source(file.name, content_of(file.digest))
    if source.digest != file.digest:
        raise GainlyError(DAMAGED)
    return source


def _restored_work(document: _Document, sources: Sequence[Source]) -> Work:
    """Build the work that a document describes. `sources` holds the document's files, in their order."""

    def file_at(position: int | None) -> Source | None:
        return None if position is None else sources[position]

    def setup(entry: _Setup) -> Setup:
        return Setup(sources[entry.table], entry.recipe, file_at(entry.test))

    def finished(entry: _Study) -> FinishedStudy:
        points = pd.DataFrame(
            {
                key: [math.nan if value is None else value for value in values]
                for key, values in entry.points.items()
            }
        )
        study = Study(
            points,
            entry.source.restored(),
            _MEASURES[entry.measure],
            tuple(map(dict, entry.changes)),
            entry.chosen,
        )
        return FinishedStudy(entry.kind, study, setup(entry.setup), entry.had_test_hidden)

    pins = {name: setup(entry) for name, entry in document.pins.items()}
    studies = {key: finished(entry) for key, entry in document.studies.items()}
    position = range(len(document.steps))[document.position]  # This raises if it is out of range.
    table = TableState(
        pins=pins,
        selected=document.selected,
        studies=studies,
        refits=document.refits,
        hides_test=document.hides_test,
        has_compared_test_scores=document.has_compared_test_scores,
        model=file_at(document.model),
        model_table=file_at(document.model_table),
        to_predict=file_at(document.to_predict),
        dismissed=document.dismissed,
    )
    notes = document.question_notes
    question_notes = None if notes is None else tuple(note.restored() for note in notes)
    return Work(tuple(map(setup, document.steps)), position, table, question_notes)


def parse_work(content: bytes, content_of: Callable[[str], bytes], with_studies: bool = True) -> Work:
    """Parse stored work. `content_of` gives a file's bytes by its digest."""
    limits.WORK_BYTES.check(len(content))
    try:
        keys = parse_json(content, limits.WORK_BYTES)
    except GainlyError as error:
        raise GainlyError(DAMAGED) from error
    check_format(keys, FORMAT)
    document = validated(_Document, keys if with_studies else keys | {"studies": {}}, DAMAGED)
    limits.PROJECT_FILES.check(len(document.files))
    sources = [_restored_source(file, content_of) for file in document.files]
    try:
        return _restored_work(document, sources)
    except (LookupError, ValueError) as error:
        raise GainlyError(DAMAGED) from error
