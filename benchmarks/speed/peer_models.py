"""Fit the peer's two models into the current folder. Runs in MLServer's environment."""

import json
from pathlib import Path

import joblib
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MODELS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    "forest": RandomForestClassifier(random_state=0),
}

if __name__ == "__main__":
    for name, model in MODELS.items():
        folder = Path(name)
        folder.mkdir()
        joblib.dump(model.fit(*load_breast_cancer(return_X_y=True)), folder / "model.joblib")
        settings = {"name": name, "implementation": "mlserver_sklearn.SKLearnModel"}
        (folder / "model-settings.json").write_text(json.dumps(settings))
