"""Export to ONNX. Needs the `onnx` extra."""
