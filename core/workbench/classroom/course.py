"""A teacher's folder of tables, recipes, projects and lessons."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.resources import files as package_files
from pathlib import Path

from gainly.core.evaluation.run import Setup, prepare
from gainly.core.i18n.messages import Message, about_file, as_is, msg
from gainly.core.reading.files.encodings import decode
from gainly.core.reading.sheet import read_sheet, typed_table, typings_of
from gainly.core.reading.source import Source
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Read, Recipe, recipe_document, recipe_from
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.support.names import without_extensions
from gainly.core.teaching.lessons import Lesson, LessonStep, error_on_line, parse_lesson
from gainly.core.workbench.classroom.views import table_state_for
from gainly.core.workbench.opening.carrying_over import fresh_recipe
from gainly.core.workbench.opening.samples import BUILT_IN, SAMPLES, UNUSABLE, Sample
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
    is_checked: bool = False  # Until it is, bad tables and lessons may have gone unnoticed.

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


def _read_setup(path: Path, recipe_path: Path | None, test_path: Path | None) -> Setup:
    """Read a project file, or a table with any recipe and test table, and check that the recipe fits."""
    with errors_naming_file(path.name):
        source = Source.at(path)
        if path.suffix.lower() == ".gainly":
            setup = parse_project(source.content).current
        else:
            setup = Setup(
                source, _recipe_for(source, recipe_path), Source.at(test_path) if test_path else None
            )
        _check_recipe_fits(setup)
    # A project's table goes by the project's name, so that two projects on one table stay apart.
    source = Source(path.name, setup.source.content, is_bundled=True)
    test = setup.test and Source(setup.test.name, setup.test.content, is_bundled=True)
    return Setup(source, setup.recipe, test)


def _recipe_for(source: Source, recipe_path: Path | None) -> Recipe:
    if recipe_path is None:
        return fresh_recipe(read_sheet(source, Read()), Read(), TreeParams(), None, NO_CACHE)[0]
    with errors_naming_file(recipe_path.name):
        return recipe_from(recipe_document(Source.at(recipe_path).content))


def _unread_sample(path: Path, recipe_path: Path | None, test_path: Path | None) -> Sample:
    about = msg("This table belongs to your course.")
    return Sample(
        key=_sample_key(path),
        title=as_is(_sample_key(path)),
        teaches=about,
        credit="",
        table=path.name,
        column="",
        suggestion=about,
        test=test_path.name if test_path else None,
        read_setup=partial(_read_setup, path, recipe_path, test_path),
    )


@contextmanager
def _errors_naming_line(step: LessonStep, key: str) -> Iterator[None]:
    """Put the line of a step's key before any error in the block, or the step's own line if it lacks one."""
    try:
        yield
    except GainlyError as error:
        raise error_on_line(step.key_lines.get(key, step.line), error.message) from error


def setup_of_step(step: LessonStep, samples: dict[str, Sample] = SAMPLES) -> Setup:
    """The table and recipe that a step names, among these samples or else those that are served."""
    if step.table not in samples:
        raise GainlyError(
            msg("There is no table {key:q}. There are {keys:q}.", key=step.table, keys=list(samples))
        )
    setup = samples[step.table].setup
    return setup.with_recipe(step.recipe or setup.recipe)


def _check_lesson(lesson: Lesson, samples: dict[str, Sample]) -> None:
    """Check that each step of a teacher's lesson names one of the samples, and a recipe that fits it."""
    for step in lesson.steps:
        with _errors_naming_line(step, "table"):
            if not step.table:
                raise GainlyError(msg("This step has no table. Add a line such as “table: weather”."))
            setup = setup_of_step(step, samples)
        with _errors_naming_line(step, "recipe"):
            _check_recipe_fits(setup)
        with _errors_naming_line(step, "view"):
            for pinned in table_state_for(step.view, setup, TableState()).pins.values():
                _check_recipe_fits(pinned)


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


def list_course(folder: str) -> Course:
    """List a course's tables and read its lessons, which is quick. `check_course` then reads the tables.

    Only files in the folder itself count. One that cannot be used is noted among the course's problems.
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
    recipes = {_sample_key(path): path for path in paths if path.suffix == ".json"}
    tests = {_sample_key(path): path for path in reversed(tables) if path.suffix.lower() != ".gainly"}
    for path in tables:
        key = _sample_key(path)
        with course.noting_problems(path):
            if key in course.samples or key in BUILT_IN:
                raise GainlyError(msg("Another table is called {key:q} already. Rename this one.", key=key))
            is_test_table = key.endswith("-test") and key.removesuffix("-test") in keys
            if not is_test_table:
                course.samples[key] = _unread_sample(path, recipes.get(key), tests.get(f"{key}-test"))
    for path in paths:
        with course.noting_problems(path):
            if path.suffix == ".json" and _sample_key(path) not in keys:
                raise GainlyError(msg("A recipe needs a table with the same name."))
            if path.suffix == ".lesson":
                course.lessons[path.stem] = parse_lesson(decode(Source.at(path).content, None)[0])
    return course


def check_course(course: Course, between_files: Callable[[], object] = lambda: None) -> None:
    """Read every table and try every lesson. One that is bad is noted, and leaves the course.

    Pages may be using the course meanwhile, so its dictionaries are replaced and never changed.
    """
    listed = course.samples
    for key, sample in listed.items():
        between_files()
        try:
            _ = sample.setup
        except GainlyError as error:
            course.problems.append(error.message)
            course.samples = {other: kept for other, kept in course.samples.items() if other != key}
    for key, lesson in course.lessons.items():
        between_files()
        n_problems = len(course.problems)
        with course.noting_problems(Path(f"{key}.lesson")):
            _check_lesson(lesson, listed | BUILT_IN)
        if len(course.problems) > n_problems:
            course.lessons = {other: kept for other, kept in course.lessons.items() if other != key}
    course.is_checked = True


@cache
def served_course() -> Course | None:
    """List the course that GAINLY_COURSE names, if any, and put its tables first in `SAMPLES`."""
    if not (folder := os.environ.get("GAINLY_COURSE")):
        return None
    try:
        course = list_course(folder)
    except GainlyError as error:
        course = Course(problems=[error.message])
    SAMPLES.clear()
    SAMPLES.update(course.samples | BUILT_IN)
    return course


def check_served_course(between_files: Callable[[], object]) -> list[Message]:
    """Check the served course, take its bad tables off the menu, and give all its problems."""
    if (course := served_course()) is None:
        return []
    listed = set(course.samples)
    check_course(course, between_files)
    UNUSABLE.update(listed - course.samples.keys())
    return course.problems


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
