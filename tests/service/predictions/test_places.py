"""A request gets the same answer on the event loop, on a thread and in a child process."""

import pytest

from tests.service.churn import ROW, predictions, upload_model

EMPTY_ROW = dict.fromkeys(ROW)


@pytest.mark.parametrize("protocol", ["v1", "v2"])
def test_only_a_reply_with_very_many_warnings_starts_a_child(start_server, model_file, protocol):
    uploader = start_server(worker=False)
    model = upload_model(uploader, model_file)
    (expected,) = predictions(uploader.client, model, [EMPTY_ROW])
    server = start_server(worker=False)
    assert len(expected["warnings"]) == 5

    def labels_and_warned_rows(n_rows):
        if protocol == "v1":
            body = {"columns": list(ROW), "data": [[None] * len(ROW)] * n_rows}
            answers = server.client.post(f"/v1/models/{model}/predict", json=body).json()
            rows = answers["predictions"]
            warned = sum(row["warnings"] == expected["warnings"] for row in rows)
            return [row["label"] for row in rows], warned
        tensor = {"shape": [n_rows], "datatype": "BYTES", "data": [None] * n_rows}
        body = {"inputs": [tensor | {"name": name} for name in ROW]}
        reply = server.client.post(f"/v2/models/{model}/infer", json=body).json()
        return reply["outputs"][0]["data"], reply["parameters"]["rows_with_warnings"]

    for n_rows, n_children in [(800, 0), (801, 0), (20_000, 0), (20_001, 1)]:
        assert labels_and_warned_rows(n_rows) == ([expected["label"]] * n_rows, n_rows)
        assert len(server.descendants("runner")) == n_children
