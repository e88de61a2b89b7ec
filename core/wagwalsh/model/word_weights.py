"""The words that weigh most in a wagged model."""

import numpy as np
from pydantic import BaseModel, Field

from wagwalsh.common.arrays import Doubles
from wagwalsh.features.encoding import Feature
from wagwalsh.features.inputs import WORDS, Inputs

HEAVIEST_WORDS = 50


class WordWeight(BaseModel):
    """A word, or a pair of words, of a text column."""

    column: str
    word: str
    weights: list[float] = Field(
        description="What a text of this alone adds to the score of each of the view's `classes`. "
        "In a longer text it adds less."
    )


def heaviest_words(
    inputs: Inputs, name: str, features: list[Feature], weights: Doubles
) -> list[WordWeight]:
    """Of the text column `name`. `weights` has a row for each of `features`."""
    words, described = inputs.texts[name], inputs.described
    outputs = [
        j
        for j, found in enumerate(described)
        if found.column == name and (found.part or "").startswith(WORDS)
    ]
    slopes = np.zeros((words.n_outputs, weights.shape[1]))
    for feature, own in zip(features, weights, strict=False):
        if feature.column in outputs:
            slopes[outputs.index(feature.column)] += own * feature.scale
    rows = [row for row, term in enumerate(words.terms) if term[:1].strip()]
    table = words.table[rows].astype(np.float64)
    effects = table[:, :-1] @ slopes / np.sqrt(table[:, -1:] + words.table[0, -1])
    ends = (
        np.argsort(side, kind="stable")[-HEAVIEST_WORDS:]
        for side in (effects.max(axis=1), -effects.min(axis=1))
    )
    heaviest = sorted(np.union1d(*ends).tolist(), key=lambda place: -np.abs(effects[place]).max())
    return [
        WordWeight(column=name, word=words.terms[rows[place]], weights=effects[place].tolist())
        for place in heaviest
    ]
