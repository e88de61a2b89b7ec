"""Running an exported model on a frame, with only what the ONNX file says about itself."""

import json

import numpy as np
import onnx
import onnxruntime
import polars as pl

onnxruntime.disable_telemetry_events()


class Exported:
    def __init__(self, data):
        onnx.checker.check_model(data, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
        metadata = self.session.get_modelmeta().custom_metadata_map
        self.metadata = {key: json.loads(value) for key, value in metadata.items()}

    def run(self, frame):
        feed = {
            entry["name"]: _tensor(frame[entry["column"]], entry["kind"])
            for entry in self.metadata["inputs"]
        }
        labels, probabilities = self.session.run(["label", "probabilities"], feed)
        return labels.tolist(), probabilities

    def check(self, frame, answers):
        """Assert that the graph gives these answers, and return its labels."""
        labels, probabilities = self.run(frame)
        classes = self.metadata["classes"]
        expected = [[answer["probabilities"][name] for name in classes] for answer in answers]
        np.testing.assert_allclose(probabilities, expected, rtol=0, atol=1e-4)
        assert labels == [answer["label"] for answer in answers]
        return labels


def _tensor(cells, kind):
    if kind == "categorical":
        return np.array(cells.cast(pl.String).fill_null("").to_list(), dtype=object)
    if kind == "date":
        cells = cells.cast(pl.Datetime("ms")).dt.epoch("ms") / 86_400_000
    if cells.dtype == pl.Time:
        cells = cells.cast(pl.Int64) / 1e9
    if cells.dtype == pl.List:
        return np.array(cells.to_list(), dtype=float)
    return cells.cast(pl.Float64).to_numpy()
