"""A table with dates, units and loose spellings, and the columns derived from it."""

import numpy as np
import pandas as pd
from helpers import trained

RANDOM, N = np.random.RandomState(1), 120
MOMENTS = pd.Series(pd.to_datetime(1.6e9 + RANDOM.randint(0, 2_000_000, N) * 60, unit="s"))
TABLE = pd.DataFrame(
    {
        "a": RANDOM.randint(-9, 9, N) / 4,
        "b": RANDOM.randint(0, 5, N),
        "fee": [f"${n:,.2f}" if n >= 0 else f"(${-n:,.2f})" for n in RANDOM.randint(-3000, 9000, N)],
        "use": [f"{n}%" for n in RANDOM.randint(0, 100, N)],
        "far": RANDOM.choice(["inf", "-inf", "1", "2", ""], N),
        "iso": MOMENTS.dt.strftime("%Y-%m-%d %H:%M").mask(RANDOM.rand(N) < 0.1, ""),
        "day": [f"{t.day}/{t.month}/{t.year}" for t in MOMENTS[::-1]],
        "zoned": MOMENTS.dt.strftime("%Y-%m-%dT%H:%M:%S") + RANDOM.choice(["+08:00", "-05:00"], N),
        "clock": MOMENTS.dt.strftime("%H:%M"),
        "plan": RANDOM.choice(["Gold", "gold", "New York", "A+", "A-"], N),
        "y": RANDOM.choice(["p", "q"], N),
    }
).astype(str)
DERIVED = {
    **{
        operation: {"operation": operation, "of": ["a", "b"]}
        for operation in ("ratio", "difference", "sum", "product")
    },
    **{part: {"operation": part, "of": ["iso"]} for part in ("year", "month", "weekday", "hour")},
    "days": {"operation": "difference", "of": ["iso", "day"]},
    "hour in UTC": {"operation": "hour", "of": ["zoned"]},
}
FEATURES = [*TABLE.columns[2:-1], *DERIVED]


def using(name):
    dropped = [other for other in (*TABLE.columns[:-1], *DERIVED) if other != name]
    rules = {"plan": {"match_loosely": True}}
    return trained(
        TABLE.to_csv(index=False),
        derived=DERIVED,
        drop=dropped,
        columns=rules,
        algorithm="cart",
        tree={"prune": "none", "max_depth": 4},
    )
