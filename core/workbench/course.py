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
from gainly.core.support.errors import GainlyError, naming
from gainly.core.teaching.lessons import Lesson, on_line, parse_lesson
from gainly.core.workbench.opening.first_recipe import fresh_recipe
from gainly.core.workbench.opening.samples import BUILT_IN, SAMPLES, Sample
from gainly.core.workbench.saving.projects import parse_project

SECRET_FILE = "secret.txt"
_TABLES = (".csv", ".tsv", ".gz", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".data")


@dataclass
class Course:
    samples: dict[str, Sample] = field(default_factory=dict)
    lessons: dict[str, Lesson] = field(default_factory=dict)
    problems: list[Message] = field(default_factory=list)
    secret: str | None = None

    @contextmanager
    def noting_problems(self, path: Path) -> Iterator[None]:
        try:
            with naming(path.name):
                yield
        except GainlyError as error:
            self.problems.append(error.message)


def _key(path: Path) -> str:
    return path.name.partition(".")[0]


def _check(setup: Setup) -> None:
    sheet = read_sheet(setup.source, setup.recipe.read)
    prepare(typed_table(sheet, typings_of(setup.recipe, list(sheet.columns))), setup.recipe, False)


def _setup(path: Path, paths: list[Path]) -> Setup:
    source = Source.at(path)
    if path.suffix == ".gainly":
        return parse_project(source.content).current
    tests = [
        other for other in paths if _key(other) == f"{_key(path)}-test" and other.suffix.lower() in _TABLES
    ]
    if (named := path.with_name(f"{_key(path)}.json")) in paths:
        with naming(named.name):
            recipe = recipe_from(recipe_document(Source.at(named).content))
    else:
        recipe = fresh_recipe(read_sheet(source, Read()), Read(), TreeParams(), None, NO_CACHE)[0]
    return Setup(source, recipe, Source.at(tests[0]) if tests else None)


def _sample(path: Path, paths: list[Path]) -> Sample:
    setup = _setup(path, paths)
    _check(setup)
    # A project's table goes by the project's name, so that two projects on one table stay apart.
    source = replace(setup.source, name=path.name, is_bundled=True)
    test = setup.test and replace(setup.test, is_bundled=True)
    about = msg("This table belongs to your course.")
    given = Setup(source, setup.recipe, test)
    return Sample(
        _key(path),
        as_is(_key(path)),
        about,
        "",
        path.name,
        "",
        about,
        test.name if test else None,
        given=given,
    )


def _lesson(content: bytes, samples: dict[str, Sample], is_checked: bool = True) -> Lesson:
    lesson = parse_lesson(decode(content, None if is_checked else "utf-8")[0])
    for step in lesson.steps if is_checked else ():
        try:
            if step.table not in samples:
                raise GainlyError(
                    msg(
                        "The link names the sample {key:q}. There are {keys:q}.",
                        key=step.table,
                        keys=list(samples),
                    )
                )
            _check(replace(samples[step.table].setup, recipe=step.recipe or samples[step.table].setup.recipe))
        except GainlyError as error:
            raise on_line(step.line, error.message) from error
    return lesson


def secret_of(folder: str | None, creates: bool = False) -> str | None:
    """The course's secret, from the environment or else from its folder."""
    if (given := os.environ.get("GAINLY_COURSE_SECRET", "").strip()) or not folder:
        return given or None
    if (path := Path(folder) / SECRET_FILE).is_symlink():
        return None
    with suppress(OSError):
        if creates:
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(secrets.token_urlsafe(18) + "\n")
    with suppress(OSError, UnicodeError):
        return path.read_text("utf-8-sig").strip() or None
    return None


def load_course(folder: str) -> Course:
    """Read what can be read, and note the rest. Only files in the folder itself count."""
    if not Path(folder).is_dir():
        raise GainlyError(msg("There is no folder {folder:q} for the course.", folder=folder))
    course = Course(secret=secret_of(folder, creates=True))
    paths = []
    for path in sorted(
        path for path in Path(folder).iterdir() if path.is_file() and not path.name.startswith((".", "~$"))
    ):
        if path.resolve().parent == Path(folder).resolve():
            paths.append(path)
        else:
            course.problems.append(
                about_file(path.name, msg("It leads outside the course's folder, so it is not served."))
            )
    tables = [path for path in paths if path.suffix.lower() in (*_TABLES, ".gainly")]
    keys = set(map(_key, tables))
    for path in tables:
        with course.noting_problems(path):
            if _key(path) in course.samples or _key(path) in BUILT_IN:
                raise GainlyError(
                    msg("Another table is called {key:q} already. Rename this one.", key=_key(path))
                )
            if not (_key(path).endswith("-test") and _key(path).removesuffix("-test") in keys):
                course.samples[_key(path)] = _sample(path, paths)
    for path in paths:
        with course.noting_problems(path):
            if path.suffix == ".json" and _key(path) not in keys:
                raise GainlyError(msg("A recipe needs a table with the same name."))
            if path.suffix == ".lesson":
                course.lessons[path.stem] = _lesson(Source.at(path).content, course.samples | BUILT_IN)
    return course


@cache
def served_course() -> Course | None:
    """The course that GAINLY_COURSE names. Its tables become the first samples."""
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
    """Their files are numbered to keep them in order."""
    entries = sorted(package_files("gainly.data").joinpath("lessons").iterdir(), key=lambda entry: entry.name)
    return {
        Path(entry.name).stem.partition("-")[2]: _lesson(entry.read_bytes(), BUILT_IN, False)
        for entry in entries
    }


def all_lessons() -> dict[str, Lesson]:
    ours = course.lessons if (course := served_course()) else {}
    return ours | {key: lesson for key, lesson in _built_in_lessons().items() if key not in ours}
