"""The report on how a model fares on new rows, as one HTML file."""

import pandas as pd

from gainly.core.evaluation.monitoring import Monitoring
from gainly.core.explain import monitoring
from gainly.core.export.documents.web_page import PAGES
from gainly.core.export.pictures import USUAL, illustration_svg
from gainly.core.i18n.messages import msg
from gainly.core.render.tables import as_shown

_ROOM = (1080.0, 5000.0)  # the drawing's width and height in pixels. Some two hundred leaves fit.


def _table_html(frame: pd.DataFrame) -> str:
    with pd.option_context("display.max_colwidth", None):
        return as_shown(frame).to_html(index=False, border=0, na_rep="")


def monitoring_report(monitored: Monitoring) -> str:
    """Write the HTML report on how a model fares on new rows."""
    leaves = monitoring.leaves_table(monitored)
    model = monitored.model
    return PAGES.get_template("monitoring.html.jinja").render(
        msg=msg,
        monitored=monitored,
        verdict=monitoring.verdict(monitored, leaves),
        thresholds=monitoring.THRESHOLDS,
        leaves=_table_html(leaves),
        columns=_table_html(monitoring.columns_table(monitored)) if monitored.columns else None,
        tree=illustration_svg(model, USUAL, _ROOM),
    )
