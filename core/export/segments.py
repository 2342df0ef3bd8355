"""The segments as a file."""

import pandas as pd

from gainly.core.evaluation.scored import Scored
from gainly.core.explain.segments import segments
from gainly.core.export.spreadsheet import to_csv
from gainly.core.models.fitted import FittedModel
from gainly.core.render.tables import in_words


def segments_frame(model: FittedModel, test: Scored | None = None) -> pd.DataFrame:
    return in_words(segments(model, test, in_full=True).table)


def segments_csv(model: FittedModel) -> bytes:
    return to_csv(segments_frame(model))
