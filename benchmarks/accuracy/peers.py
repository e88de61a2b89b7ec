"""The peers, at their defaults. The boosted trees get their categories as categories."""

import time

from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

PEERS = ["logistic", "forest", "lightgbm", "catboost"]


def make_peer(method, n_threads=1):
    if method == "logistic":
        return LogisticRegression(max_iter=1000)
    if method == "forest":
        return RandomForestClassifier(random_state=0, n_jobs=n_threads)
    if method == "lightgbm":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(random_state=0, n_jobs=n_threads, verbose=-1)
    from catboost import CatBoostClassifier

    return CatBoostClassifier(
        random_seed=0, thread_count=n_threads, verbose=0, allow_writing_files=False
    )


def fit_peer(method, frame, labels, train, test):
    """Test probabilities, and the fit's CPU seconds, which leave out any encoding done for it."""
    peer, options = make_peer(method), {}
    frame = frame.set_axis([f"c{place}" for place in range(frame.shape[1])], axis=1)
    texts = list(frame.select_dtypes(exclude="number"))
    if method == "catboost":
        frame[texts], options = frame[texts].fillna("").astype(str), {"cat_features": texts}
    elif method == "lightgbm":
        frame[texts] = frame[texts].astype("category")
    seen, unseen = frame.iloc[train], frame.iloc[test]
    if method in ("logistic", "forest"):
        encoder = _one_hot_encoder()
        seen, unseen = encoder.fit_transform(seen), encoder.transform(unseen)
    start = time.process_time()
    peer.fit(seen, labels[train], **options)
    seconds = time.process_time() - start
    return peer.predict_proba(unseen), seconds


def _one_hot_encoder():
    imputer = SimpleImputer(add_indicator=True, keep_empty_features=True)
    numeric = make_pipeline(imputer, StandardScaler()), make_column_selector(dtype_include="number")
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=500)
    return ColumnTransformer([("numeric", *numeric)], remainder=one_hot)
