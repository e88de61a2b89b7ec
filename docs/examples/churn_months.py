"""Writes the made-up tables of docs/after-launch.md into the current folder."""

import numpy as np
import polars as pl

N_CUSTOMERS = 4000


def customers(month: int) -> pl.DataFrame:
    rng = np.random.default_rng(month)
    tenure = rng.integers(1, 73, N_CUSTOMERS)
    contract = rng.choice(["monthly", "one year", "two years"], N_CUSTOMERS, p=[0.55, 0.25, 0.2])
    internet = rng.choice(["fibre", "cable", "none"], N_CUSTOMERS)
    monthly = (20 + 45 * (internet != "none") + rng.gamma(4, 5, N_CUSTOMERS)).round(2)
    calls = rng.poisson(1.2, N_CUSTOMERS)
    risk = 0.3 + 1.6 * (contract == "monthly") + 0.5 * calls - 0.025 * (tenure + monthly)
    if month >= 3:  # A rival starts to sell fibre.
        risk += 3 * (internet == "fibre") - 0.8
    return pl.DataFrame(
        {
            "customer_id": [f"C{month}{number:05}" for number in range(N_CUSTOMERS)],
            "tenure": tenure,
            "contract": contract,
            "internet": internet,
            "support_calls": calls,
            "monthly_charges": monthly,
            "total_charges": (monthly * tenure).round(2),
            "churn": np.where(risk + rng.logistic(size=N_CUSTOMERS) > 0, "yes", "no"),
        }
    )


january, february, march, april = map(customers, (1, 2, 3, 4))
tables = {
    "january": january,
    "february": february.drop("churn"),
    "february-labels": february.select("customer_id", "churn"),
    "march": march.drop("churn").with_columns(monthly_charges=0, total_charges=0),
    "march-mended": march.drop("churn"),
    "march-labels": march.select("customer_id", "churn"),
    "april": april,
}
for name, table in tables.items():
    table.write_csv(f"{name}.csv")
