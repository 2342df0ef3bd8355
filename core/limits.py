"""The sizes past which Gainly refuses, so that one input cannot take a shared server down."""

from dataclasses import dataclass

from gainly.core.errors import GainlyError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, amount: float, subject: str) -> None:
        if amount > self.most:
            raise self.error(subject)

    def error(self, subject: str) -> GainlyError:
        return GainlyError(f"{subject} is over the limit of {self.most:,} {self.unit}. {self.remedy}")


_SMALLER_TREE = "Raise the minimum leaf, limit the depth, or leave out columns with very many values."

BYTES = Limit(500_000_000, "bytes", "Use fewer rows or columns.")
ROWS = Limit(5_000_000, "rows", "Use a sample of the rows.")
COLUMNS = Limit(10_000, "columns", "Check the separator, or use fewer columns.")
CELLS = Limit(200_000_000, "cells", "Use fewer rows or columns.")
WORKBOOK_CELLS = Limit(20_000_000, "cells in a sheet", "Save it as CSV.")
CLASSES = Limit(1_000, "classes", "Choose another target, or bin or group this one.")
CATEGORIES = Limit(100_000, "categories", "Leave the column out, or group its values.")
VALUE_CLASS_PAIRS = Limit(50_000_000, "distinct values times classes", "Give the column fixed edges.")
BINS = Limit(1_000, "bins", "Use fewer edges.")
RECIPE_BYTES = Limit(5_000_000, "bytes", "Check that this is a Gainly recipe.")
MODEL_BYTES = Limit(200_000_000, "bytes", "Prune the tree before saving it.")
NESTING = Limit(20, "levels of nesting", "Check that Gainly wrote this file.")
LINK_CHARACTERS = Limit(16_000, "characters", "Share the recipe file instead.")
PINS = Limit(12, "pinned runs", "Remove one first.")
NODES = Limit(1_000_000, "nodes", _SMALLER_TREE)
NODE_CLASS_PAIRS = Limit(50_000_000, "nodes times classes", _SMALLER_TREE)
DEPTH = Limit(10_000, "levels", _SMALLER_TREE)
ROW_FRAGMENTS = Limit(50_000_000, "fractional rows on one level", "Fill the missing values. " + _SMALLER_TREE)
FOLD_ROWS = Limit(200_000_000, "rows over all folds or shuffles", "Use fewer of them.")
STUDY_TREES = Limit(20_000, "trees", "Use fewer values, shuffles or folds.")
