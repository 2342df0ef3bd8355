"""The segments as a file."""

import pandas as pd

from gainly.core.evaluation.scored import Scored
from gainly.core.explain.segments import segments
from gainly.core.export.spreadsheet import to_csv
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.render.tables import in_words


def segments_frame(model: FittedModel, test: Scored | None = None) -> pd.DataFrame:
    """Give the table of a model's segments, with their rules in full and all messages as text."""
    return in_words(segments(model, test, in_full=True).table)


def segments_csv(model: FittedModel) -> bytes:
    return to_csv(segments_frame(model))


HEADINGS = {  # for a workbook, which people read
    "leaf": msg("Leaf"),
    "segment": msg("Segment"),
    "prediction": msg("Prediction"),
    "rows": msg("Rows"),
    "share": msg("Share"),
    "rate": msg("Rate"),
    "mean": msg("Mean"),
    "lift": msg("Lift"),
    "test_rows": msg("Test rows"),
    "test_share": msg("Test share"),
    "test_rate": msg("Test rate"),
    "test_mean": msg("Test mean"),
    "test_low": msg("95% interval from"),
    "test_high": msg("95% interval to"),
    "test_lift": msg("Test lift"),
    "holds_up": msg("Holds up"),
}
