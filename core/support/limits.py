"""The sizes past which Gainly refuses, so that one input cannot take a shared server down."""

from dataclasses import dataclass, replace

from gainly.core.i18n.messages import Message, msg
from gainly.core.support.errors import GainlyError


@dataclass(frozen=True)
class Limit:
    most: int
    refusal: Message  # Its template has a field {most}, for the limit.

    def check(self, amount: float, **arguments: object) -> None:
        """Raise the refusal if the amount is over the limit. `arguments` fill its other fields."""
        if amount > self.most:
            raise self.error(**arguments)

    def error(self, **arguments: object) -> GainlyError:
        return GainlyError(replace(self.refusal, arguments={"most": self.most, **arguments}))


BYTES = Limit(500_000_000, msg("The file is over the limit of {most} bytes. Use fewer rows or columns."))
UNPACKED_BYTES = Limit(
    BYTES.most, msg("Unpacked, the file is over the limit of {most} bytes. Use fewer rows or columns.")
)
ROWS = Limit(5_000_000, msg("The table is over the limit of {most} rows. Use a sample of the rows."))
COLUMNS = Limit(
    10_000, msg("The table is over the limit of {most} columns. Check the separator, or use fewer columns.")
)
CELLS = Limit(200_000_000, msg("The table is over the limit of {most} cells. Use fewer rows or columns."))
WORKBOOK_CELLS = Limit(
    20_000_000, msg("The workbook is over the limit of {most} cells in a sheet. Save it as CSV.")
)
CLASSES = Limit(
    1_000,
    msg("The target {column:q} is over the limit of {most} classes. Choose another, or bin or group it."),
)
CATEGORIES = Limit(
    100_000,
    msg("The column {column:q} is over the limit of {most} categories. Leave it out, or group its values."),
)
VALUE_CLASS_PAIRS = Limit(
    50_000_000,
    msg("The column {column:q} is over the limit of {most} distinct values times classes. Give it edges."),
)
BINS = Limit(1_000, msg("The column is over the limit of {most} bins. Use fewer edges."))
RECIPE_BYTES = Limit(
    5_000_000, msg("The recipe is over the limit of {most} bytes. Check that it is a Gainly recipe.")
)
MODEL_BYTES = Limit(
    200_000_000, msg("The model is over the limit of {most} bytes. Prune the tree before saving it.")
)
NESTING = Limit(
    20, msg("The JSON is over the limit of {most} levels of nesting. Check that Gainly wrote this file.")
)
LINK_CHARACTERS = Limit(
    16_000, msg("The link is over the limit of {most} characters. Share the recipe file instead.")
)
FORCED_CHOICES = Limit(10_000, msg("The recipe is over the limit of {most} forced choices. Force fewer."))
SPLIT_EDGES = Limit(62, msg("The split is over the limit of {most} cut points. Use fewer."))
SPLIT_GROUPS = Limit(1_000, msg("The split is over the limit of {most} branches. Group its values."))
WORK_BYTES = Limit(
    50_000_000, msg("The work is over the limit of {most} bytes of settings. Edit fewer cells.")
)
PROJECT_FILES = Limit(64, msg("The work is over the limit of {most} files. Remove some pinned runs."))
STORED_ENTRIES = Limit(
    100, msg("That would be over the limit of {most} stored entries. Remove older work under “Recent”.")
)
EXERCISES = Limit(200, msg("That is over the limit of {most} sheets. Make them in several turns."))
HAND_IN_BYTES = Limit(100_000, msg("This is not a hand-in: none is over {most} bytes."))
PRACTICE_ROWS = Limit(
    60, msg("The table is over the limit of {most} rows to practise on. Choose a smaller one.")
)
PRACTICE_COLUMNS = Limit(
    10, msg("The table is over the limit of {most} columns to practise on. Leave some out.")
)
LESSON_STEPS = Limit(100, msg("That would be over the limit of {most} steps. Make it two lessons."))
PINS = Limit(12, msg("That would be over the limit of {most} pinned runs. Remove some first."))
NODES = Limit(
    1_000_000, msg("The tree is over the limit of {most} nodes. Raise the minimum leaf, or limit the depth.")
)
SEARCHED_LEAVES = Limit(
    1_000, msg("A compact tree is limited to {most} leaves. Ask for fewer, or use CART for a larger tree.")
)

NODE_CLASS_PAIRS = Limit(
    50_000_000,
    msg(
        "The tree is over the limit of {most} nodes times classes. Raise the minimum leaf, "
        "or limit the depth."
    ),
)
DEPTH = Limit(
    10_000, msg("The tree is over the limit of {most} levels. Raise the minimum leaf, or limit the depth.")
)
ROW_FRAGMENTS = Limit(
    50_000_000,
    msg(
        "The tree is over the limit of {most} fractional rows on one level. "
        "Fill the missing values, or leave out columns with very many values."
    ),
)
FOLD_ROWS = Limit(
    200_000_000, msg("That is over the limit of {most} rows over all folds or shuffles. Use fewer of them.")
)
STUDY_TREES = Limit(
    20_000, msg("The study is over the limit of {most} trees. Use fewer values, shuffles or folds.")
)
