"""The peer of `wagwalsh predict`: pandas reads, CatBoost predicts and pandas writes.

Its arguments are a saved CatBoost model, the table and the file to write.
"""

import sys

import pandas as pd
from catboost import CatBoostClassifier


def inputs(frame, names, texts):
    return frame[names].fillna(dict.fromkeys(texts, ""))


def main(model_file, source, destination):
    model = CatBoostClassifier().load_model(model_file)
    names = model.feature_names_
    texts = [names[j] for j in model.get_cat_feature_indices()]
    frame = pd.read_csv(source, dtype=dict.fromkeys(texts, str))
    probabilities = model.predict_proba(inputs(frame, names, texts))
    frame["prediction"] = model.classes_[probabilities.argmax(axis=1)]
    frame[[f"probability_{label}" for label in model.classes_]] = probabilities
    frame.to_csv(destination, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
