"""Made-up patients of four hospitals, whose true risk is known."""

import numpy as np
import pandas as pd

HOSPITALS = ["Leeds", "Oslo", "Porto", "Turin"]


def patients(n, seed=0, odd_hospital=None, gaps=0.0):
    """About a third have CAD. In the `odd_hospital`, the columns say nothing about who does."""
    random = np.random.RandomState(seed)
    table = pd.DataFrame(
        {
            "hospital": random.choice(HOSPITALS, n),
            "age": random.normal(52, 17, n).clip(10, 92).round(),
            "sex": random.choice(["female", "male"], n),
            "pain": random.choice(["typical", "atypical", "none"], n),
            "pulse": random.normal(145, 22, n).round(),
            "noise": random.normal(size=n).round(2),
        }
    )
    log_odds = -2 + 0.07 * (table.age - 52) + 2.5 * (table.pain == "typical") - 0.05 * (table.pulse - 145)
    log_odds = log_odds.where(table.hospital != odd_hospital, -0.7)
    for name in ("pulse", "pain"):
        table[name] = table[name].mask(random.rand(n) < gaps)
    return table.assign(diagnosis=np.where(random.rand(n) < 1 / (1 + np.exp(-log_odds)), "CAD", "healthy"))


def catching(share=0.9, **keys):
    """The keys of a recipe for a rule that catches CAD."""
    return {"target": "diagnosis", "sensitivity": {"class": "CAD", "at_least": share}, **keys}
