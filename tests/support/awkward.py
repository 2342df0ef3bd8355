"""A table whose names and values are hard to quote, with gaps in every feature."""

import numpy as np
import pandas as pd

AWKWARD = [
    "it's",
    'say "x"',
    "back\\",
    "line\nbreak",
    "茶",
    "--; DROP TABLE data",
    "{{ x }}",
    "%s",
    "NULL",
    "1",
]


def awkward_table(seed, values):
    random = np.random.RandomState(seed)
    kinds, size, count = random.randint(len(values), size=300), random.randn(300), random.randint(4, size=300)
    frame = pd.DataFrame({'the "kind"': np.array(values)[kinds], "it's size": size, "select": count * 1.0})
    classes = (kinds // 2 + (size > 0) + count // 2 + (random.rand(300) < 0.1)) % 4
    return frame.mask(random.rand(300, 3) < 0.15).assign(y=np.array(AWKWARD)[classes])
