"""A teacher's folder of tables, recipes, projects and lessons."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files as package_files
from pathlib import Path

from gainly.core.evaluation.run import Setup, prepare
from gainly.core.i18n.messages import Message, about_file, as_is, msg
from gainly.core.reading.files.encodings import decode
from gainly.core.reading.sheet import Source, read_sheet, typed_table, typings_of
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Read, recipe_document, recipe_from
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.support.names import without_extensions
from gainly.core.teaching.lessons import Lesson, LessonStep, error_on_line, parse_lesson
from gainly.core.workbench.classroom.views import table_state_for
from gainly.core.workbench.opening.carrying_over import fresh_recipe
from gainly.core.workbench.opening.samples import BUILT_IN, SAMPLES, Sample
from gainly.core.workbench.saving.projects import parse_project
from gainly.core.workbench.state import TableState

SECRET_FILE = "secret.txt"
_TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".data")


@dataclass
class Course:
    """What was read from a teacher's folder."""

    samples: dict[str, Sample] = field(default_factory=dict)
    lessons: dict[str, Lesson] = field(default_factory=dict)
    problems: list[Message] = field(default_factory=list)  # why some files are not served
    secret: str | None = None  # It is mixed into the tables of homework.

    @contextmanager
    def noting_problems(self, path: Path) -> Iterator[None]:
        """Catch a GainlyError in the `with` block, and add it to `problems` under the file's name."""
        try:
            with errors_naming_file(path.name):
                yield
        except GainlyError as error:
            self.problems.append(error.message)


def _sample_key(path: Path) -> str:
    """A file's name without its extensions, such as .csv.gz. A table and its recipe share this key."""
    return without_extensions(path.name)


def _check_recipe_fits(setup: Setup) -> None:
    """Raise a GainlyError if the recipe cannot prepare the table. No tree is grown."""
    sheet = read_sheet(setup.source, setup.recipe.read)
    prepare(typed_table(sheet, typings_of(setup.recipe, list(sheet.columns))), setup.recipe, holds_out=False)


def _read_setup(path: Path, paths: list[Path]) -> Setup:
    """Read a project file, or a table with its KEY.json and KEY-test files if they are among `paths`."""
    source = Source.at(path)
    if path.suffix.lower() == ".gainly":
        return parse_project(source.content).current
    tests = [
        other
        for other in paths
        if _sample_key(other) == f"{_sample_key(path)}-test" and other.suffix.lower() in _TABLE_SUFFIXES
    ]
    recipe_path = path.with_name(f"{_sample_key(path)}.json")
    if recipe_path in paths:
        with errors_naming_file(recipe_path.name):
            recipe = recipe_from(recipe_document(Source.at(recipe_path).content))
    else:
        recipe = fresh_recipe(read_sheet(source, Read()), Read(), TreeParams(), None, NO_CACHE)[0]
    return Setup(source, recipe, Source.at(tests[0]) if tests else None)


def _read_sample(path: Path, paths: list[Path]) -> Sample:
    setup = _read_setup(path, paths)
    _check_recipe_fits(setup)
    # A project's table goes by the project's name, so that two projects on one table stay apart.
    source = replace(setup.source, name=path.name, is_bundled=True)
    test = setup.test and replace(setup.test, is_bundled=True)
    about = msg("This table belongs to your course.")
    return Sample(
        key=_sample_key(path),
        title=as_is(_sample_key(path)),
        teaches=about,
        credit="",
        table=path.name,
        column="",
        suggestion=about,
        test=test.name if test else None,
        given=Setup(source, setup.recipe, test),
    )


@contextmanager
def _errors_naming_line(step: LessonStep, key: str) -> Iterator[None]:
    """Put the line of a step's key before any error in the block, or the step's own line if it lacks one."""
    try:
        yield
    except GainlyError as error:
        raise error_on_line(step.key_lines.get(key, step.line), error.message) from error


def _read_lesson(content: bytes, samples: dict[str, Sample]) -> Lesson:
    """Parse a teacher's lesson, and check that each step names one of the samples and a recipe that fits."""
    lesson = parse_lesson(decode(content, None)[0])
    for step in lesson.steps:
        with _errors_naming_line(step, "table"):
            if not step.table:
                raise GainlyError(msg("This step has no table. Add a line such as “table: weather”."))
            if step.table not in samples:
                raise GainlyError(
                    msg("There is no table {key:q}. There are {keys:q}.", key=step.table, keys=list(samples))
                )
        setup = samples[step.table].setup
        setup = setup.with_recipe(step.recipe or setup.recipe)
        with _errors_naming_line(step, "recipe"):
            _check_recipe_fits(setup)
        with _errors_naming_line(step, "view"):
            for pinned in table_state_for(step.view, setup, TableState()).pins.values():
                _check_recipe_fits(pinned)
    return lesson


def secret_of(folder: str | None, creates: bool = False) -> str | None:
    """Give the course's secret, from the environment or else from its folder, or None if it has none.

    With `creates`, a folder without a secret is given a random one.
    """
    if given := os.environ.get("GAINLY_COURSE_SECRET", "").strip():
        return given
    if not folder:
        return None
    path = Path(folder) / SECRET_FILE
    if path.is_symlink():
        return None
    if creates:
        with suppress(OSError):  # O_EXCL fails if there is a secret already.
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with os.fdopen(descriptor, "w") as file:
                file.write(secrets.token_urlsafe(18) + "\n")
    with suppress(OSError, UnicodeError):
        return path.read_text("utf-8-sig").strip() or None
    return None


def load_course(folder: str) -> Course:
    """Read a course's folder. A file that cannot be used is noted among the course's problems.

    Only files in the folder itself count.
    """
    if not Path(folder).is_dir():
        raise GainlyError(msg("There is no folder {folder:q} for the course.", folder=folder))
    course = Course(secret=secret_of(folder, creates=True))
    paths = []
    for path in sorted(Path(folder).iterdir()):
        if not path.is_file() or path.name.startswith((".", "~$")):  # hidden files, and Excel's lock files
            continue
        if path.resolve().parent == Path(folder).resolve():
            paths.append(path)
        else:
            course.problems.append(
                about_file(path.name, msg("It leads outside the course's folder, so it is not served."))
            )
    tables = [path for path in paths if path.suffix.lower() in (*_TABLE_SUFFIXES, ".gainly")]
    keys = set(map(_sample_key, tables))
    for path in tables:
        key = _sample_key(path)
        with course.noting_problems(path):
            if key in course.samples or key in BUILT_IN:
                raise GainlyError(msg("Another table is called {key:q} already. Rename this one.", key=key))
            is_test_table = key.endswith("-test") and key.removesuffix("-test") in keys
            if not is_test_table:
                course.samples[key] = _read_sample(path, paths)
    for path in paths:
        with course.noting_problems(path):
            if path.suffix == ".json" and _sample_key(path) not in keys:
                raise GainlyError(msg("A recipe needs a table with the same name."))
            if path.suffix == ".lesson":
                course.lessons[path.stem] = _read_lesson(Source.at(path).content, course.samples | BUILT_IN)
    return course


@cache
def served_course() -> Course | None:
    """Load the course that GAINLY_COURSE names, if any, and put its tables first in `SAMPLES`."""
    if not (folder := os.environ.get("GAINLY_COURSE")):
        return None
    try:
        course = load_course(folder)
    except GainlyError as error:
        course = Course(problems=[error.message])
    SAMPLES.clear()
    SAMPLES.update(course.samples | BUILT_IN)
    return course


@cache
def _built_in_lessons() -> dict[str, Lesson]:
    """Read the lessons that come with Gainly. A file is named NUMBER-KEY, to keep them in order."""
    entries = sorted(package_files("gainly.data").joinpath("lessons").iterdir(), key=lambda entry: entry.name)
    lessons = {}
    for entry in entries:
        key = Path(entry.name).stem.partition("-")[2]
        lessons[key] = parse_lesson(decode(entry.read_bytes(), "utf-8")[0])
    return lessons


def all_lessons() -> dict[str, Lesson]:
    """The lessons by their keys. The course's come first, and replace built-in ones with the same key."""
    course = served_course()
    of_course = course.lessons if course else {}
    return of_course | {key: lesson for key, lesson in _built_in_lessons().items() if key not in of_course}
