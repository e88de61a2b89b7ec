"""Writes the made-up tables that the manual's examples use into the current folder."""

from datetime import date, timedelta

import numpy as np
import polars as pl


def customers(month: int, n_rows: int = 4000) -> pl.DataFrame:
    rng = np.random.default_rng(month)
    tenure = rng.integers(1, 73, n_rows)
    contract = rng.choice(["monthly", "one year", "two years"], n_rows, p=[0.55, 0.25, 0.2])
    internet = rng.choice(["fibre", "cable", "none"], n_rows)
    monthly = (20 + 45 * (internet != "none") + rng.gamma(4, 5, n_rows)).round(2)
    calls = rng.poisson(1.2, n_rows)
    risk = 0.3 + 1.6 * (contract == "monthly") + 0.5 * calls - 0.025 * (tenure + monthly)
    if month >= 3:  # A rival starts to sell fibre.
        risk += 3 * (internet == "fibre") - 0.8
    return pl.DataFrame(
        {
            "customer_id": [f"C{month}{number:05}" for number in range(n_rows)],
            "tenure": tenure,
            "contract": contract,
            "internet": internet,
            "support_calls": calls,
            "monthly_charges": monthly,
            "total_charges": (monthly * tenure).round(2),
            "churn": np.where(risk + rng.logistic(size=n_rows) > 0, "yes", "no"),
        }
    )


def loans(n_rows: int = 1500) -> pl.DataFrame:
    """An export with three traps: dates of two meanings, a code for missing, and a leak."""
    rng = np.random.default_rng(0)
    income = rng.lognormal(10.5, 0.4, n_rows).round(-2)
    amount = rng.lognormal(9, 0.6, n_rows).round(-2)
    late = rng.poisson(0.6, n_rows)
    purpose = rng.choice(["car", "home", "travel"], n_rows)
    risk = -2.2 + 2.5 * np.log(4 * amount / income) + 0.9 * late + 0.8 * (purpose == "travel")
    defaulted = risk + rng.logistic(size=n_rows) > 0
    months = [date(2023, 1, 15) + timedelta(30.4 * n) for n in np.sort(rng.integers(0, 24, n_rows))]
    return pl.DataFrame(
        {
            "loan_id": [f"L{number:05}" for number in range(n_rows)],
            "opened": [f"{rng.integers(1, 13):02}/{month:%m/%Y}" for month in months],
            "income": np.where(rng.random(n_rows) < 0.08, -999, income).astype(int),
            "amount": amount.astype(int),
            "purpose": purpose,
            "late_payments": late,
            "collection_fee": np.where(defaulted, rng.integers(50, 400, n_rows), 0),
            "defaulted": np.where(defaulted, "yes", "no"),
        }
    )


january, february, march, april = map(customers, (1, 2, 3, 4))
tables = {
    # The quickstart, and serving
    "customers": customers(0, 800),
    "new-customers": february.drop("churn").head(200),
    # Training well
    "loans": loans(),
    # Watching and replacing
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
