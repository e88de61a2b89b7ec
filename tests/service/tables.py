"""Small tables, and jobs that outlast a test."""

import random

# Minutes of work on a small table, and just within the limit.
ENDLESS = {
    "algorithm": "wagged_slp",
    "cv_folds": 20,
    "params": {"n_members": 1000, "max_epochs": 20_000},
}
QUICK = {"algorithm": "wagged_slp", "cv_folds": 2, "params": {"n_members": 8, "max_epochs": 10}}


def parcels(n_rows=120, seed=0):
    """CSV in which heavy parcels tend to be late."""
    rng = random.Random(seed)
    lines = ["ticket,weight,depot,target"]
    for number in range(n_rows):
        weight = rng.uniform(0, 10)
        label = "late" if weight + rng.gauss(0, 1) > 5 else "prompt"
        lines.append(f"T{number},{weight:.3f},{rng.choice(['north', 'south', 'east'])},{label}")
    return "\n".join(lines) + "\n"
