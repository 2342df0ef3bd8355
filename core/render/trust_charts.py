"""Charts of the yardsticks and of the resampled trees."""

from collections.abc import Mapping, Sequence

import numpy as np

from gainly.core.evaluation.assessing.stability import Stability
from gainly.core.evaluation.metrics import ACCURACY, RMSE, Metric
from gainly.core.evaluation.run import Run
from gainly.core.explain.trust.yardsticks import ScoreWithInterval
from gainly.core.i18n.messages import as_is, msg
from gainly.core.models.routes import route_table
from gainly.core.reading.table import Table, is_missing
from gainly.core.render.charts import bars
from gainly.core.render.palette import ACCENT, NEUTRAL, colours_of
from gainly.core.render.plotting import (
    SERIES,
    Chart,
    axis,
    escape_for_plotly,
    figure,
    labelled_axis,
    line_trace,
)
from gainly.core.support.arrays import Floats
from gainly.core.support.lazy import kept_with
from gainly.core.values.notations import DateNotation, as_datetime

_COLUMNS_CHARTED = 10
_THIS_TREE = 1  # its position among the yardsticks, after that of always guessing
_HISTOGRAM_BINS = 40
# For the map of votes:
_GRID_POINTS = 60  # along each axis
_ROWS_DRAWN = 400  # roughly, as dots
_ROWS_TRIED = 12  # as the row that gives the other columns their values
_COARSE_STEP = 7  # A row is tried on a grid with only one in this many points along each axis.


def yardstick_chart(lines: Sequence[ScoreWithInterval], metric: Metric) -> Chart:
    """Chart the scores that `scores_to_chart` lists, with their intervals, and pick out this tree's."""
    scores = np.array([line.score for line in lines], float)
    lows = np.array([line.low for line in lines], float)
    highs = np.array([line.high for line in lines], float)
    points = line_trace(
        scores,
        range(len(lines)),
        metric.name,
        ACCENT,
        mode="markers+text",
        text=list(map(metric.write, scores)),
        textposition="top center",
        marker={
            "size": 12,
            "color": [ACCENT if position == _THIS_TREE else NEUTRAL for position in range(len(lines))],
        },
        error_x={
            "array": (highs - scores).tolist(),
            "arrayminus": (scores - lows).tolist(),
            "color": NEUTRAL,
        },
        hoverinfo="skip",
        cliponaxis=False,
    )
    y_axis = labelled_axis([line.name for line in lines], range=[len(lines) - 0.5, -0.8])
    return figure(
        [points], 60 + 42 * len(lines), xaxis=axis(metric.name, tickformat=metric.specification), yaxis=y_axis
    )


def columns_chart(stability: Stability) -> Chart:
    """Chart how often the resampled trees ask about each column first, and how often at all."""
    names = list(dict.fromkeys([*stability.roots, *stability.columns]))[:_COLUMNS_CHARTED]
    shares = ((msg("is the first question"), stability.roots), (msg("is used at all"), stability.columns))
    return bars(names, {label: [part.get(name, 0) for name in names] for label, part in shares}, ".0%")


def cuts_chart(stability: Stability, result: Run, name: str) -> Chart:
    """Chart where the resampled trees cut a number, over the histogram of its training rows."""
    numbers = np.asarray(result.table.columns[name][result.fit.dataset.rows], np.float64)
    numbers = numbers[np.isfinite(numbers)]
    cuts = stability.cuts_of(name)
    edges = np.histogram_bin_edges(numbers, _HISTOGRAM_BINS)
    middles: list[object] = (edges[:-1] / 2 + edges[1:] / 2).tolist()
    if isinstance(result.table.notation(name), DateNotation):
        middles = [as_datetime(middle) for middle in (edges[:-1] / 2 + edges[1:] / 2).tolist()]
    histograms = ((msg("training rows"), numbers, NEUTRAL, 0.35), (msg("cut points"), cuts, SERIES[1], 0.85))
    traces = [
        {
            "type": "bar",
            "x": middles,
            "y": (np.histogram(values, edges)[0] / max(len(values), 1)).tolist(),
            "name": escape_for_plotly(label),
            "marker": {"color": colour, "opacity": opacity},
        }
        for label, values, colour, opacity in histograms
    ]
    return figure(traces, 260, barmode="overlay", xaxis=axis(as_is(name)), yaxis=axis(tickformat=".0%"))


def votes_chart(stability: Stability) -> Chart | None:
    """Chart the test score as more and more resampled trees vote. Without such scores, give None."""
    if (scores := stability.score_by_votes) is None:
        return None
    metric = ACCURACY if stability.model.classes else RMSE
    trace = line_trace(range(1, len(scores) + 1), scores, metric.name, ACCENT)
    is_flat_share = bool(stability.model.classes) and not np.ptp(scores)  # Plotly would show 150% too.
    limits = {"range": [0, 1.03]} if is_flat_share else {}
    return figure(
        [trace],
        300,
        xaxis=axis(msg("Trees that vote")),
        yaxis=axis(metric.name, tickformat=metric.specification, **limits),
    )


def _votes_on_grid(stability: Stability, table: Table, row: int, axes: Mapping[str, Floats]) -> Floats:
    """Give the resampled trees' votes as two columns of one row vary over a grid.

    Each is the share of votes for the class of interest or, under regression, the mean prediction.
    """
    grids = np.meshgrid(*axes.values())
    rows = np.full(grids[0].size, row)
    moved = {name: grid.ravel() for name, grid in zip(axes, grids, strict=True)}
    cells = Table({name: column[rows] for name, column in table.columns.items()} | moved, len(rows))
    classes = stability.model.classes
    answers = []
    for other in stability.others:
        predicted = route_table(other, cells, np.arange(len(rows))).predicted
        if classes:  # Each tree numbers its classes in its own way, so their labels are compared.
            answers.append(np.array(other.classes)[predicted] == classes[stability.model.positive or 0])
        else:
            answers.append(predicted)
    return np.asarray(np.mean(answers, axis=0)).reshape(grids[0].shape)


def _most_varied_votes(stability: Stability, result: Run, axes: Mapping[str, Floats]) -> Floats:
    """Give the grid of votes for the training row, out of a few, in which they vary most.

    In many rows the other columns settle the vote, and the map would be blank.
    """
    table = result.table
    rows = result.fit.dataset.rows
    n_missing = sum(is_missing(table.columns[feature.name])[rows] for feature in result.model.features)
    most_complete = rows[n_missing == np.min(n_missing)]
    tried = np.random.RandomState(0).permutation(most_complete)[:_ROWS_TRIED].tolist()
    coarse = {name: values[::_COARSE_STEP] for name, values in axes.items()}
    most_varied = max(tried, key=lambda row: _votes_on_grid(stability, table, row, coarse).std())
    return _votes_on_grid(stability, table, most_varied, axes)


def _grid_over(numbers: Floats) -> Floats:
    finite = numbers[np.isfinite(numbers)]
    return np.linspace(finite.min(), finite.max(), _GRID_POINTS)


def vote_map(stability: Stability, result: Run) -> Chart | None:
    """Chart the resampled trees' vote over the two numeric columns that they use most.

    The other columns are held as in one training row. Without two such columns, give None.
    """
    model = result.model
    table = result.table
    rows = result.fit.dataset.rows
    # Full trees all use every column, so how often each comes first counts too.
    by_use = sorted(
        stability.columns, key=lambda name: -stability.columns[name] - stability.roots.get(name, 0)
    )
    with_thresholds = (name for name in by_use if model.by_name[name].has_thresholds)
    names = [name for name in with_thresholds if not isinstance(table.notation(name), DateNotation)][:2]
    if len(names) < 2:
        return None
    cells = [np.asarray(table.columns[name][rows], np.float64) for name in names]
    across = _grid_over(cells[0])
    up = _grid_over(cells[1])
    axes = {names[0]: across, names[1]: up}
    label = model.positive or 0
    votes = kept_with(stability, "votes on the map", lambda: _most_varied_votes(stability, result, axes))
    title = msg("votes for {label:q}", label=model.shown(label)) if model.classes else msg("mean")
    shading = {
        "type": "heatmap",
        "x": across.tolist(),
        "y": up.tolist(),
        "z": votes.tolist(),
        **({"zmin": 0, "zmax": 1} if model.classes else {}),
        "colorscale": [[0, "#f4f6f8"], [1, colours_of(model)[label] if model.classes else ACCENT]],
        "colorbar": {
            "title": {"text": escape_for_plotly(title), "side": "right"},
            "tickformat": ".0%" if model.classes else ",",
        },
    }
    colours = np.array(colours_of(model))[result.fit.row_colour_numbers]
    drawn = slice(None, None, max(len(rows) // _ROWS_DRAWN, 1))
    marker = {"color": colours[drawn].tolist(), "size": 5, "line": {"color": "#fff", "width": 0.6}}
    points = line_trace(
        cells[0][drawn], cells[1][drawn], msg("training rows"), ACCENT, mode="markers", marker=marker
    )
    return figure(
        [shading, points], 300, xaxis=axis(as_is(names[0])), yaxis=axis(as_is(names[1])), showlegend=False
    )
