"""Charts of the yardsticks and of the resampled trees."""

from collections.abc import Mapping, Sequence

import numpy as np

from gainly.core.evaluation.assessing.stability import Stability
from gainly.core.evaluation.metrics import ACCURACY, RMSE, Metric
from gainly.core.evaluation.run import Run
from gainly.core.explain.trust.yardsticks import Measured
from gainly.core.i18n.messages import as_is, msg
from gainly.core.models.routes import route_table
from gainly.core.reading.table import Table, is_missing
from gainly.core.render.charts import bars
from gainly.core.render.palette import ACCENT, NEUTRAL, colours_of
from gainly.core.render.plotting import SERIES, Chart, axis, figure, labelled_axis, line_trace, plain
from gainly.core.support.arrays import Floats
from gainly.core.support.lazy import kept_with
from gainly.core.values.notations import DateNotation, as_datetime

_COLUMNS_CHARTED = 10
_GRID = 60
_ROWS_DRAWN = 400
_ROWS_TRIED = 12
_COARSER = 7


def yardstick_chart(lines: Sequence[Measured], metric: Metric) -> Chart:
    scores, lows, highs = (np.array([line[part] for line in lines], float) for part in (1, 2, 3))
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
            "color": [ACCENT if position == 1 else NEUTRAL for position in range(len(lines))],
        },
        error_x={
            "array": (highs - scores).tolist(),
            "arrayminus": (scores - lows).tolist(),
            "color": NEUTRAL,
        },
        hoverinfo="skip",
        cliponaxis=False,
    )
    down = labelled_axis([line.name for line in lines], range=[len(lines) - 0.5, -0.8])
    return figure(
        [points], 60 + 42 * len(lines), xaxis=axis(metric.name, tickformat=metric.specification), yaxis=down
    )


def columns_chart(found: Stability) -> Chart:
    names = list(dict.fromkeys([*found.roots, *found.columns]))[:_COLUMNS_CHARTED]
    shares = ((msg("is the first question"), found.roots), (msg("is used at all"), found.columns))
    return bars(names, {label: [part.get(name, 0) for name in names] for label, part in shares}, ".0%")


def cuts_chart(found: Stability, result: Run, name: str) -> Chart:
    """Where the resampled trees cut a number, over the histogram of its training rows."""
    numbers = np.asarray(result.table.columns[name][result.fit.dataset.rows], np.float64)
    numbers = numbers[np.isfinite(numbers)]
    cuts = found.cuts_of(name)
    edges = np.histogram_bin_edges(numbers, 40)
    middles: list[object] = (edges[:-1] / 2 + edges[1:] / 2).tolist()
    if isinstance(result.table.notation(name), DateNotation):
        middles = [as_datetime(middle) for middle in (edges[:-1] / 2 + edges[1:] / 2).tolist()]
    parts = ((msg("training rows"), numbers, NEUTRAL, 0.35), (msg("cut points"), cuts, SERIES[1], 0.85))
    traces = [
        {
            "type": "bar",
            "x": middles,
            "y": (np.histogram(values, edges)[0] / max(len(values), 1)).tolist(),
            "name": plain(label),
            "marker": {"color": colour, "opacity": opacity},
        }
        for label, values, colour, opacity in parts
    ]
    return figure(traces, 260, barmode="overlay", xaxis=axis(as_is(name)), yaxis=axis(tickformat=".0%"))


def votes_chart(found: Stability) -> Chart | None:
    if (scores := found.score_by_votes) is None:
        return None
    metric = ACCURACY if found.model.classes else RMSE
    trace = line_trace(range(1, len(scores) + 1), scores, metric.name, ACCENT)
    return figure(
        [trace],
        300,
        xaxis=axis(msg("Trees that vote")),
        yaxis=axis(metric.name, tickformat=metric.specification),
    )


def _votes_on(found: Stability, table: Table, row: int, axes: Mapping[str, Floats]) -> Floats:
    """The share of votes for the class of interest, or the mean, on a grid of two columns of one row."""
    grids = np.meshgrid(*axes.values())
    rows = np.full(grids[0].size, row)
    moved = {name: grid.ravel() for name, grid in zip(axes, grids, strict=True)}
    cells = Table({name: column[rows] for name, column in table.columns.items()} | moved, len(rows))
    classes = found.model.classes
    answers = []
    for other in found.others:
        predicted = route_table(other, cells, np.arange(len(rows))).predicted
        answers.append(
            np.array(other.classes)[predicted] == classes[found.model.positive or 0] if classes else predicted
        )
    return np.asarray(np.mean(answers, axis=0)).reshape(grids[0].shape)


def _most_varied_votes(found: Stability, result: Run, axes: Mapping[str, Floats]) -> Floats:
    """In many rows the other columns settle the vote, and the map would be blank. So a few are tried."""
    table = result.table
    rows = result.fit.dataset.rows
    n_gaps = sum(is_missing(table.columns[feature.name])[rows] for feature in result.model.features)
    complete = rows[n_gaps == np.min(n_gaps)]
    tried = np.random.RandomState(0).permutation(complete)[:_ROWS_TRIED].tolist()
    coarse = {name: values[::_COARSER] for name, values in axes.items()}
    return _votes_on(
        found, table, max(tried, key=lambda row: _votes_on(found, table, row, coarse).std()), axes
    )


def vote_map(found: Stability, result: Run) -> Chart | None:
    """The vote over the two numbers that the trees use most, with the others as in one training row."""
    model = result.model
    table = result.table
    rows = result.fit.dataset.rows
    is_plain = (name for name in found.columns if model.by_name[name].has_thresholds)
    names = [name for name in is_plain if not isinstance(table.notation(name), DateNotation)][:2]
    if len(names) < 2:
        return None
    cells = [np.asarray(table.columns[name][rows], np.float64) for name in names]
    across, up = (
        np.linspace(part.min(), part.max(), _GRID) for part in (part[np.isfinite(part)] for part in cells)
    )
    axes = {names[0]: across, names[1]: up}
    label = model.positive or 0
    votes = kept_with(found, "votes on the map", lambda: _most_varied_votes(found, result, axes))
    title = msg("votes for {label:q}", label=model.shown(label)) if model.classes else msg("mean")
    shading = {
        "type": "heatmap",
        "x": across.tolist(),
        "y": up.tolist(),
        "z": votes.tolist(),
        **({"zmin": 0, "zmax": 1} if model.classes else {}),
        "colorscale": [[0, "#f4f6f8"], [1, colours_of(model)[label] if model.classes else ACCENT]],
        "colorbar": {
            "title": {"text": plain(title), "side": "right"},
            "tickformat": ".0%" if model.classes else ",",
        },
    }
    colours = np.array(colours_of(model))[result.fit.coloured_rows]
    drawn = slice(None, None, max(len(rows) // _ROWS_DRAWN, 1))
    marker = {"color": colours[drawn].tolist(), "size": 5, "line": {"color": "#fff", "width": 0.6}}
    points = line_trace(
        cells[0][drawn], cells[1][drawn], msg("training rows"), ACCENT, mode="markers", marker=marker
    )
    return figure(
        [shading, points], 300, xaxis=axis(as_is(names[0])), yaxis=axis(as_is(names[1])), showlegend=False
    )
