"""The algorithms and presets, by the names that jobs and model files use."""

from typing import Literal

Algorithm = Literal["wagged_slp", "walsh_mlp"]

Preset = Literal["default", "paper"]
