"""Write a document as one HTML file that stands alone."""

from collections.abc import Sequence

import jinja2
from plotly.offline import get_plotlyjs

from gainly.core.export.documents.blocks import FIGURE, TABLE, Block, WebChart
from gainly.core.i18n.languages import LANGUAGE
from gainly.core.render.plotting import Chart

# The templates of the HTML files. Unlike those of the programs, they escape what they are given.
PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("gainly.core.export"), undefined=jinja2.StrictUndefined, autoescape=True
)
PAGES.globals["language"] = LANGUAGE.get


def _chart_html(chart: Chart) -> str:
    return str(chart.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def web_page(blocks: Sequence[Block]) -> str:
    """Write the blocks, of which the first is the title. Only a page with charts holds a script."""
    has_charts = any(isinstance(block, WebChart) for block in blocks)
    return PAGES.get_template("document.html.jinja").render(
        TABLE=TABLE,
        FIGURE=FIGURE,
        blocks=[(type(block).__name__, block) for block in blocks],
        chart_html=_chart_html,
        plotly=get_plotlyjs() if has_charts else None,
    )
