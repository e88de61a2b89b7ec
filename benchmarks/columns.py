"""Log loss on tables of text and dates, as uploaded, beside peers that are given help.

    python -m benchmarks.columns DATA [--methods ...]

DATA holds CSV files in text/ and dated/, each with its target in the column `class`.
"""

import argparse
import time
from operator import itemgetter
from pathlib import Path

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.accuracy.fits import OURS, fit_ours, scores
from benchmarks.accuracy.peers import make_peer
from benchmarks.accuracy.report import geometric_mean, print_table, shown
from benchmarks.accuracy.tables import read_as_a_job_does, read_frame, split

STRENGTHS = [0.3, 1, 3, 10, 30, 100]
# The peer that each folder's ratios are taken against.
BASELINES = {"text": "tfidf", "dated": "catboost"}


def by_hand(frame):
    """Dates as days, hour, weekday and month. Then the names of categories, and of phrases."""
    frame = frame.copy()
    for name in frame.select_dtypes(exclude="number"):
        if frame[name].str.match(r"\d{4}-\d\d-\d\d").all():
            dates = pd.to_datetime(frame[name])
            frame[name] = (dates - dates.min()) / pd.Timedelta(days=1)
            for part in ("hour", "day_of_week", "month"):
                frame[f"{name} {part}"] = getattr(dates.dt, part)
    strings = list(frame.select_dtypes(exclude="number"))
    frame[strings] = frame[strings].fillna("").astype(str)
    distinct = {name: frame[name].drop_duplicates() for name in strings}
    phrases = [n for n, c in distinct.items() if len(c) > 50 and c.str.contains(" ").mean() > 0.3]
    categories = [n for n in strings if n not in phrases or len(distinct[n]) < 0.4 * len(frame)]
    return frame, categories, phrases


def fit_tfidf(frame, categories, phrases, labels):
    """Logistic regression, whose strength is chosen on a fifth of the rows."""
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    encoder = ColumnTransformer(
        [
            ("numbers", numbers, list(frame.select_dtypes("number"))),
            ("categories", OneHotEncoder(handle_unknown="ignore"), categories),
            *((f"words {j}", words, name) for j, name in enumerate(phrases)),
        ]
    )
    features = encoder.fit_transform(frame)
    inner, tuning, inner_labels, tuning_labels = train_test_split(
        features, labels, test_size=0.2, stratify=labels, random_state=0
    )

    def loss(model):
        return log_loss(tuning_labels, model.fit(inner, inner_labels).predict_proba(tuning))

    best = min((LogisticRegression(C=strength, max_iter=1000) for strength in STRENGTHS), key=loss)
    return encoder.transform, best.fit(features, labels)


def fit_catboost(frame, categories, phrases, labels):
    """A column that is both a category and a phrase is given to it as both."""
    copies = {f"{name} words": name for name in phrases}

    def widened(rows):
        rows = rows.assign(**{copy: rows[name] for copy, name in copies.items()})
        return rows.drop(columns=list(set(phrases) - set(categories)))

    model = make_peer("catboost")
    model.fit(widened(frame), labels, cat_features=categories, text_features=list(copies) or None)
    return widened, model


PEERS = {"tfidf": fit_tfidf, "catboost": fit_catboost}


def run(method, path):
    train, test = split("modern", path, 0)
    if method in OURS:
        return fit_ours(method, read_as_a_job_does(path), train, test, conformal=False)
    frame, labels = read_frame(path)
    frame, categories, phrases = by_hand(frame)
    start = time.process_time()
    encode, model = PEERS[method](frame.iloc[train], categories, phrases, labels[train])
    seconds = time.process_time() - start
    return scores(labels[test], model.predict_proba(encode(frame.iloc[test])), seconds)


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", nargs="+", choices=[*PEERS, *OURS], default=[*PEERS, *OURS])
    options = parser.parse_args(arguments)
    for folder, baseline in BASELINES.items():
        paths = sorted(options.data.glob(f"{folder}/*.csv"))
        if not paths:
            parser.error(f"{options.data} has no CSV file in {folder}/")
        with threadpool_limits(1):
            results = {m: {p.stem: run(m, p) for p in paths} for m in options.methods}
        for measure, title, digits in ("log_loss", "Log loss", 4), ("seconds", "CPU seconds", 2):
            table = pd.DataFrame(results).map(itemgetter(measure))
            if baseline in table:
                ratios = table.div(table[baseline], axis=0)
                table.loc[f"Against {baseline}"] = geometric_mean(ratios)
            print_table(f"{title}, {folder}", shown(table, digits).T)


if __name__ == "__main__":
    main()
