"""An invented book of credit accounts, in which about one in 25 defaults."""

import numpy as np
import pandas as pd

USE = ["low", "medium", "high", "very high"]


def accounts(n_rows=20_000, seed=0, next_month=False):
    """A customer has about four accounts. Next month, use is higher and a quarter are a new product."""
    random = np.random.RandomState(seed)
    customer = random.randint(n_rows // 4, size=n_rows)
    income, score, habit = (random.randn(n_rows // 4)[customer] for _ in range(3))
    use = random.choice(4, n_rows, p=[0.15, 0.25, 0.3, 0.3] if next_month else [0.4, 0.3, 0.2, 0.1])
    has_no_score = (random.rand(n_rows // 4) < 0.12)[customer]
    risk = -4.3 - 0.3 * income + np.where(has_no_score, 0.9, -0.5 * score) + 0.4 * use + 0.8 * habit
    product = random.choice(["card", "loan", "overdraft"], n_rows)
    return pd.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in customer],
            "income": np.exp(10.6 + 0.5 * income).round(),
            "bureau_score": np.where(has_no_score, np.nan, (650 + 60 * score).round()),
            "use": np.array(USE)[use],
            "product": np.where(random.rand(n_rows) < 0.25 * next_month, "pay later", product),
            "region": [f"R{number:02}" for number in random.randint(1, 25, n_rows)],
            "default": (random.rand(n_rows) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )
