"""Flags follow the request models, and errors come back under the flags' names."""

import json
import re
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field
from typer import Typer
from typer.testing import CliRunner

from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.groups import Connection, add_commands
from wagwalsh_service.options import describe_fields, describe_options

READING = """separator quote encoding header no-header start-line name rename-duplicates ragged
    sheet missing decimal date-order case-sensitive kind"""
RELEASED = {
    "train": f"""{READING} target algorithm preset param seed cv-folds column drop group-column
        time-column positive-class threshold class-weight sweep sweep-nodes sweep-epochs
        bias-variance time-limit alias wait no-wait""",
    "predict": f"{READING} output format positive-class threshold strict time-limit keep",
    "datasets upload": READING,
    "datasets update": "kind",
}


class Window(BaseModel):
    days: int = 7


class Unreleased(BaseModel):
    id_column: str = Field(description="What joins the rows.")
    top_share: float | None = None
    period: Literal["day", "week"] = "day"
    pooled: bool = True
    segments: list[int] | None = None
    costs: dict[str, float] | None = None
    window: Window | None = None


def test_the_packaged_options_are_those_of_the_models():
    same = json.loads(json.dumps(describe_options())) == OPTIONS
    assert same, "Run: make openapi"


@pytest.mark.parametrize("command", RELEASED)
def test_every_released_flag_is_still_there(offline, command):
    listed = re.findall(r"(?:^  |, |/ )--([a-z-]+)", offline(*command.split(), "-h").stdout, re.M)
    assert set(RELEASED[command].split()) <= set(listed)


def test_a_new_field_gets_a_flag_with_no_further_declaration():
    def echo(api, given: Annotated[dict, Flags(describe_fields(Unreleased))]):
        print(json.dumps(given))

    app = Typer()
    add_commands(app, echo=echo)

    def run(line):
        return CliRunner().invoke(app, line, obj=Connection())

    assert json.loads(run("--id-column id").stdout) == {"id_column": "id"}
    line = "--id-column id --top-share 0 --period week --no-pooled --segments 1 --segments 2"
    assert json.loads(run(f"{line} --costs a=b=2.5 --window-days 3").stdout) == {
        "id_column": "id",
        "top_share": 0,
        "period": "week",
        "pooled": False,
        "segments": [1, 2],
        "costs": {"a=b": 2.5},
        "window": {"days": 3},
    }
    assert json.loads(run("--id-column id --window").stdout)["window"] == {}
    assert [run(bad).exit_code for bad in ("", "--id-column id --period year")] == [2, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--threshold 0.3", "--threshold needs a --positive-class to apply to."),
        (
            "--group-column plan --time-column joined",
            "Validate by --group-column or by --time-column, not by both.",
        ),
        ("--time-column plan", "The --time-column 'plan' holds neither dates nor numbers."),
    ],
)
def test_a_refusal_names_flags_and_says_each_thing_once(cli, churn, options, message):
    assert (
        cli.error(3, "train", churn["id"], "-t", "churn", *options.split()) == f"Error: {message}"
    )


def test_a_missing_model_points_to_the_command_that_lists_them(cli):
    assert "'wagwalsh models list' lists them" in cli.error(4, "models", "show", "absent")
    assert "'wagwalsh jobs list' lists them" in cli.error(4, "jobs", "show", "absent")
