"""The tables that come with Gainly."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from gainly.core.evaluation.run import Setup
from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.source import Source
from gainly.core.recipe.schema import recipe_document, recipe_from
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import cached_property


@cache
def bundled(name: str) -> Source:
    """Read a file of Gainly's own `data` folder."""
    return Source(name, files("gainly.data").joinpath(name).read_bytes(), is_bundled=True)


@dataclass(frozen=True)
class Sample:
    """A table that is offered with a recipe: one that comes with Gainly, or one of a course."""

    key: str  # A built-in sample's recipe is the file KEY.json.
    title: Message
    teaches: Message
    credit: str
    table: str  # the name of its file
    column: str  # the one that is shown first
    suggestion: Message  # something to try first
    test: str | None = None  # the name of a file of test rows
    unlabelled: str | None = None  # the name of a file of rows to predict
    # A course's sample is read by this, when it is first needed.
    read_setup: Callable[[], Setup] | None = None

    @cached_property
    def setup(self) -> Setup:
        if self.read_setup:
            return self.read_setup()
        recipe = recipe_from(recipe_document(bundled(f"{self.key}.json").content))
        return Setup(bundled(self.table), recipe, bundled(self.test) if self.test else None)


_ZHOU = "Zhou Zhihua, Machine Learning"
_SEE_THE_SUMS = msg("Try it: choose Node to see the arithmetic that picked the first split.")
_SAMPLES = (
    Sample(
        "penguins",
        msg("Penguins"),
        msg("Three species, told apart by cut points on measurements. A few values are missing."),
        "Horst, Hill and Gorman; CC0",
        "penguins.csv",
        "flipper_length_mm",
        msg(
            "Try it: click the histogram to cut this column into bins. New to trees? Learn has short lessons."
        ),
    ),
    Sample(
        "weather",
        msg("Weather"),
        msg("The classic first tree: 14 days, small enough to check every gain by hand."),
        "Quinlan, 1986",
        "weather-nominal.csv",
        "outlook",
        msg("Try it: drag one value onto another to group them, and watch the tree change."),
    ),
    Sample(
        "weather-numeric",
        msg("Weather with numbers"),
        msg("How a cut point is chosen, and how gain ratio can be fooled by a 13:1 cut."),
        "Quinlan",
        "weather-numeric.csv",
        "humidity",
        msg("Try it: set the algorithm to C4.5 (textbook), and watch the root change."),
    ),
    Sample(
        "watermelon",
        msg("Watermelon 2.0 (西瓜)"),
        msg("Ties, an empty branch, and pruning on validation rows."),
        _ZHOU,
        "watermelon-2.0.csv",
        "纹理",
        _SEE_THE_SUMS,
    ),
    Sample(
        "watermelon-missing",
        msg("Watermelon 2.0α (missing values)"),
        msg("A row without a value goes down every branch with part of its weight."),
        _ZHOU,
        "watermelon-2.0-alpha.csv",
        "纹理",
        _SEE_THE_SUMS,
    ),
    Sample(
        "watermelon-numeric",
        msg("Watermelon 3.0 (numbers)"),
        msg("Numbers compete with categories at their best cut point."),
        _ZHOU,
        "watermelon-3.0.csv",
        "密度",
        _SEE_THE_SUMS,
    ),
    Sample(
        "loan",
        msg("Loan applications (贷款)"),
        msg("Two questions settle all 15 applications."),
        "Li Hang, Statistical Learning Methods",
        "loan.csv",
        "有自己的房子",
        _SEE_THE_SUMS,
    ),
    Sample(
        "titanic",
        msg("Titanic"),
        msg("Which columns are worth keeping, and a Kaggle file at the end."),
        "Kaggle's Titanic, as packaged by Paul Hendricks; CC0",
        "titanic-train.csv",
        "Pclass",
        msg("Try it: drag class 1 onto class 2 to group them, and watch the tree shrink."),
        unlabelled="titanic-test.csv",
    ),
    Sample(
        "cars",
        msg("Cars (fuel use)"),
        msg("A regression tree: each leaf predicts the mean miles per gallon of its cars."),
        "Auto MPG: Quinlan, from StatLib, UCI; CC BY 4.0",
        "cars.csv",
        "displacement",
        msg("Try it: choose Map to see the tree as a staircase over this column."),
    ),
    Sample(
        "election",
        msg("Election survey (1996)"),
        msg("CHAID merges the answers that do not differ, and splits where they do."),
        "American National Election Studies, 1996; public domain",
        "election.csv",
        "politics",
        msg("Try it: choose Node to see the tests that picked the first split."),
    ),
    Sample(
        "adult",
        msg("Adult (census income)"),
        msg("Bins and groups chosen by eye, on 32,561 rows. Can you choose better ones?"),
        "Becker and Kohavi, UCI; CC BY 4.0",
        "adult.data.gz",
        "capitalGain",
        msg("Try it: drag the edge at 10,000 to the left, and watch the accuracy."),
        test="adult.test.gz",
    ),
    Sample(
        "mnist",
        msg("MNIST digits (a slice)"),
        msg("A tree that reads digits one pixel at a time: 6,000 pictures, and 1,000 to test."),
        "LeCun, Cortes and Burges; CC BY-SA 3.0",
        "mnist-train.csv.gz",
        "pixel378",
        msg("Try it: click a red cell of the matrix to see where that mistake is made."),
        test="mnist-test.csv.gz",
    ),
)
BUILT_IN = {sample.key: sample for sample in _SAMPLES}
SAMPLES = dict(BUILT_IN)  # A course puts its tables in front, when the server starts.
UNUSABLE: set[str] = set()  # the keys of a course's tables that have turned out to be bad


def _readable(samples: Iterable[Sample]) -> Iterator[Sample]:
    """Pass over those of a course's samples that cannot be read."""
    for sample in samples:
        with suppress(GainlyError):
            _ = sample.setup
            yield sample


def sample_of(source: Source) -> Sample | None:
    """Find the sample whose table this is, or None for an upload.

    The content must match too, so a course's table is not taken for a built-in one of the same name.
    """
    same_name = (sample for sample in SAMPLES.values() if source.is_bundled and sample.table == source.name)
    return next((sample for sample in _readable(same_name) if sample.setup.source == source), None)


def bundled_file(name: str, digest: str) -> Source | None:
    """Find a sample's table or test table by its name and digest. If there is none, give None."""
    named = [sample for sample in SAMPLES.values() if name in (sample.table, sample.test)]
    projects = [sample for sample in SAMPLES.values() if sample.table.endswith(".gainly")]  # Any may hold it.
    setups = (sample.setup for sample in _readable([*named, *projects]))
    sources = (source for setup in setups for source in (setup.source, setup.test) if source)
    return next((source for source in sources if (source.name, source.digest) == (name, digest)), None)


def first_sample() -> Sample:
    return next(_readable(SAMPLES.values()))


def is_built_in(source: Source) -> bool:
    """Whether a file is the table or test table of a sample that comes with Gainly, not with a course."""
    names = (name for sample in _SAMPLES for name in (sample.table, sample.test))
    return source.is_bundled and source.name in names and bundled(source.name) == source
