"""From a model file to a model, with every part checked first."""

from collections import defaultdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import checked
from wagwalsh.ensembles.scoring import Classifier
from wagwalsh.ensembles.spectrum import Spectrum
from wagwalsh.errors import ModelFileError
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.inputs import Inputs
from wagwalsh.model.algorithms import ALGORITHMS
from wagwalsh.model.conformal import ConformalSets
from wagwalsh.model.consistency import check_consistency
from wagwalsh.model.drift.distributions import Distributions
from wagwalsh.model.file import unpack
from wagwalsh.model.intervals import Intervals
from wagwalsh.model.memory import Memory
from wagwalsh.model.model import Model


def load(path: str | PathLike[str]) -> Model:
    """Read a model file. Raises ModelFileError if it is damaged, or is not one."""
    return loads(Path(path).read_bytes())


def loads(data: bytes) -> Model:
    """Read a model from the bytes of its file, checking all of it first."""
    info, schema, cell_parts, arrays = unpack(data)
    parts: defaultdict[str, dict[str, NDArray[Any]]] = defaultdict(dict)
    for full_name, array in arrays.items():
        part, _, name = full_name.partition(".")
        parts[part][name] = array

    n_classes = len(info.classes)
    inputs = Inputs.from_arrays(parts["words"], schema, cell_parts, n_classes)
    encoding = Encoding.from_arrays(parts["encoding"], len(inputs.described))
    load_scorer = ALGORITHMS[info.algorithm].load_scorer
    model = Model(
        info=info,
        inputs=inputs,
        classifier=Classifier(
            encoding, load_scorer(parts["scorer"], encoding.n_features, n_classes)
        ),
        spectrum=Spectrum.from_arrays(parts["spectrum"]),
        conformal=ConformalSets.from_arrays(parts["conformal"], n_classes),
        reference=checked(parts["contributions"], "reference", np.float32, (encoding.n_features,)),
        intervals=Intervals.from_arrays(parts["intervals"]) if "intervals" in parts else None,
        memory=Memory.from_arrays(parts["memory"], len(schema.columns), n_classes)
        if "memory" in parts
        else None,
        distributions=Distributions.from_arrays(parts["distributions"], inputs, n_classes)
        if "distributions" in parts
        else None,
    )
    if unknown := arrays.keys() - model.arrays().keys():
        raise ModelFileError(f"The model file holds an unknown array, {min(unknown)[:80]!r}.")
    check_consistency(model)
    return model
