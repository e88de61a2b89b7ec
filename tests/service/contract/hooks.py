"""Loaded by Schemathesis. Left alone it would meet only 404s, so most calls get real names."""

import json
import os
from collections import Counter
from pathlib import Path

import schemathesis

from tests.service.churn import COLUMNS, ROW, churn_csv

FOLDER = Path(os.environ["CONTRACT_FOLDER"])
REAL = json.loads((FOLDER / "real.json").read_text())
FILES = {"upload_dataset": churn_csv(12).encode(), "upload_model": (FOLDER / "model").read_bytes()}
TENSORS = [
    {"name": name, "shape": [1], "datatype": "BYTES", "data": [str(cell)]}
    for name, cell in ROW.items()
]
calls = Counter()


def name_of(case):
    return case.operation.definition.raw["operationId"]


@schemathesis.hook
def before_call(context, case, kwargs):
    name = name_of(case)
    turn = calls[name]
    calls[name] += 1
    if turn % 4 != 3:
        _fill_path(case, name, turn)
        if isinstance(case.body, dict):
            case.body = case.body | _real_fields(case.body, name, turn)
    if case.method.upper() == "DELETE" and case.path_parameters:
        case.path_parameters = {
            key: "gone" if value in REAL["kept"] else value
            for key, value in case.path_parameters.items()
        }
    if name == "get_trade_off" and turn % 2 and "positive_class" in (case.query or ()):
        case.query = case.query | {"positive_class": "yes"}
    if name == "get_job" and "wait" in (case.query or ()):
        # Schemathesis also reuses the ids of jobs that it has queued, which never end.
        case.path_parameters = {"job_id": REAL["job_id"][0]}


@schemathesis.hook
def after_call(context, case, response):
    with (FOLDER / "replies").open("a") as replies:
        print(name_of(case), response.status_code, file=replies)


def _fill_path(case, name, turn):
    def real(key):
        is_model = key == "name" and name.startswith("v2")
        choices = REAL.get(name) or REAL["ref" if is_model else key]
        return choices[(turn - turn // 4) % len(choices)]

    if name != "get_sample":
        case.path_parameters = {key: real(key) for key in case.path_parameters or ()}


def _real_fields(body, name, turn):
    """Real names around the generated values. A field of the wrong type stays as it is."""
    column = COLUMNS[turn % len(COLUMNS)]
    names = {
        "dataset_id": REAL["dataset_id"][0],
        "target": "churn",
        "model_id": REAL["ref"][turn % 2],
    }
    if turn % 2:
        names |= {"positive_class": "yes", "group_column": "plan", "time_column": "joined"}
    fields = {key: value for key, value in names.items() if isinstance(body.get(key), str)}
    if name == "retrain_model" and isinstance(body.get("dataset_ids"), list):
        fields["dataset_ids"] = REAL["dataset_id"][: len(body["dataset_ids"])]
    if name == "compare_models" and turn % 2:
        fields |= {"models": REAL["ref"][:2], "group_column": None}
    if name == "decide_model" and turn % 2:
        fields |= {"threshold": 0.3, "top_share": None}
        fields |= dict.fromkeys(("false_positive_cost", "false_negative_cost"))
    if name in FILES and "file" in body:
        fields["file"] = FILES[name]
    if isinstance(kinds := body.get("kinds"), dict):
        fields["kinds"] = dict(zip([column], kinds.values(), strict=False))
    if name == "predict":
        fields |= _real_rows(body, column)
    if isinstance(inputs := body.get("inputs"), list) and inputs and isinstance(inputs[0], dict):
        generated = inputs[0] | {"name": column}
        fields["inputs"] = [generated if turn % 2 and t["name"] == column else t for t in TENSORS]
    return fields


def _real_rows(body, column):
    rows, data = body.get("rows"), body.get("data")
    if isinstance(rows, list):
        filled = [
            ROW | dict(zip([column], row.values(), strict=False)) if isinstance(row, dict) else row
            for row in rows
        ]
        return {"rows": filled, "columns": None, "data": None}
    if isinstance(data, list):
        cells = list(ROW.values())
        filled = [
            (row + cells[len(row) :])[: len(cells)] if isinstance(row, list) else row
            for row in data
        ]
        return {"columns": COLUMNS, "data": filled}
    return {"rows": [ROW], "columns": None} if rows is None and data is None else {}
