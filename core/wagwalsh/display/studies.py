"""What a Walsh model's report says of its votes and members."""

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import percent
from wagwalsh.display.blocks import Blocks, Heading, Table, Text
from wagwalsh.display.measures import decimal

VOTES = ("maj", "w1d", "w1p", "ada", "lin")


def walsh_studies(model: Json) -> Blocks:
    report = model["report"]
    if votes := report["votes"]:
        # With more classes a member solves only a binary subproblem, so is not comparable.
        alone = ["base"] if len(model["classes"]) == 2 else []
        yield Heading(f"Held-out error of {'one member (BASE) and of ' if alone else ''}each vote")
        yield Table.of([{vote.upper(): percent(votes[vote]) for vote in (*alone, *VOTES)}])
    if effect := report["weighting"]:
        yield from _weighting(effect)
    if report["sweep"]:
        yield Heading("Held-out error by hidden nodes and epochs")
        rows: dict[int, Json] = {}
        for cell in report["sweep"]["cells"]:
            row = rows.setdefault(cell["n_hidden"], {"Nodes": cell["n_hidden"]})
            row[f"Epoch {cell['epochs']}"] = percent(cell["error"])
        yield Table.of(list(rows.values()))
    if split := report["bias_variance"]:
        yield Heading(f"Bias and variance (Bayes estimate {percent(split['bayes']['error'])})")
        yield Table.of(
            [
                {"Vote": vote} | {p.title(): percent(split[vote][p]) for p in ("bias", "variance")}
                for vote in ("majority", "weighted")
            ]
        )


def _weighting(effect: Json) -> Blocks:
    yield Heading("What the weighting bought")
    yield Text(effect["summary"])
    yield Table.of(
        [
            {
                "Weighted log loss": decimal(effect["log_loss"]),
                "Plain log loss": decimal(effect["plain_log_loss"]),
                "Best member log loss": decimal(effect["best_member_log_loss"]),
                "Effective members": f"{effect['effective_members']:.1f}",
            }
        ]
    )
    yield Table.of(
        [
            {
                "Kind": kind["name"],
                "Hidden nodes": " x ".join(map(str, kind["hidden"])),
                "Epochs": kind["epochs"],
                "Members": kind["n_members"],
                "Weight": percent(kind["weight"]),
            }
            for kind in effect["kinds"]
        ]
    )
