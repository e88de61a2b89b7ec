"""Which texts a fit scores: those whose words lower the loss on rows that were left out."""

import numpy as np
from scipy.optimize import minimize

from wagwalsh.common.arrays import Doubles, Indices, Mask, pick
from wagwalsh.ensembles.metrics import log_losses, mean_of
from wagwalsh.ensembles.scoring import MIN_PROBABILITY, one_logit_each, softmax
from wagwalsh.features.sampling import assign_folds, balanced_sample, split_large_groups
from wagwalsh.features.words_fit import Corpus
from wagwalsh.training.data import TrainingData
from wagwalsh.training.design import Design
from wagwalsh.wagging.estimator import WaggedPerceptronClassifier

TEXT_FOLDS = 5
# So many groups are people, whose own words stay rare however often they repeat them.
MANY_GROUPS = 50
SAMPLE_ROWS = 20_000
# Common values that fill this share of a text's rows are tried without its words.
COMMON_SHARE = 0.25
# A text is scored if that lowers the loss by this many standard errors,
CLEAR_GAIN = 1.5
# and by this share of it. A column that callers would have to send for it must do more.
MIN_GAIN, MIN_OPTIONAL_GAIN = 0.002, 0.01


def choose_design(data: TrainingData, seed: int, n_jobs: int | None) -> Design:
    """Score each text, and keep the scores that add to what the other inputs say."""
    if not data.texts or len(np.unique(data.labels)) < 2:
        return Design.of(data, {})
    labels, weights = np.unique(data.labels, return_inverse=True)[1], data.weights
    groups = None if data.groups is None else split_large_groups(data.groups, labels)
    folds = assign_folds(labels, groups, TEXT_FOLDS, np.random.default_rng([seed, 3]))
    owners = groups if groups is not None and len(np.unique(groups)) >= MANY_GROUPS else None
    fitted = {
        name: own
        for name, (corpus, codes) in data.texts.items()
        if (own := corpus.fit(codes, labels, folds, weights, owners, n_jobs))
    }
    scores = {name: one_logit_each(own.out_of_fold) for name, own in fitted.items()}
    stack, rows = _Stack(labels, groups, weights), np.arange(len(labels))
    scores = {name: own for name, own in scores.items() if stack.gains(own, MIN_GAIN)}
    if scores and not data.optional.issuperset(data.schema.names):
        # The wagged model stands in for the final one, as it is quick and has out-of-fold rows.
        plain = Design.of(data, {})
        others = WaggedPerceptronClassifier(**plain.options, random_state=seed, n_jobs=n_jobs)
        others.fit(plain.training_values(data), labels, weights, groups)
        if held_out := others.out_of_fold_:
            rows, logits = held_out.rows, np.log(held_out.probabilities.clip(MIN_PROBABILITY))
            stack = _Stack(labels[rows], pick(groups, rows), pick(weights, rows), logits)
            scores = {name: own[rows] for name, own in scores.items()}

    kept, worded = [], []
    # Columns that are inputs anyway come first, then the strongest.
    for name in sorted(scores, key=lambda n: (n in data.optional, stack.plus(scores[n]).loss)):
        if not stack.gains(scores[name], MIN_OPTIONAL_GAIN if name in data.optional else MIN_GAIN):
            continue
        is_common = data.values[rows, data.schema.positions[name]] >= 0
        if name not in data.optional - data.masked or _needs_words(stack, scores[name], is_common):
            worded.append(name)
        kept.append(name)
        stack = stack.plus(scores[name])
    return Design.of(data, {name: fitted[name] for name in worded}, kept)


def _needs_words(stack: "_Stack", score: Doubles, is_common: Mask) -> bool:
    """False if a text's common values, which are categories, say all that its words do."""
    if is_common.mean() < COMMON_SHARE or is_common.all():
        return not is_common.all()
    as_categories = np.where(is_common[:, None], score, score[~is_common].mean(axis=0))
    return stack.plus(as_categories).gains(score, MIN_GAIN, 2 * CLEAR_GAIN)


def is_worth_reading(texts: list[str], labels: Indices) -> bool:
    """False if, in a large table, a sample of the texts says nothing at all, as names do."""
    if len(texts) <= 2 * SAMPLE_ROWS:
        return True
    rng = np.random.default_rng(0)
    rows, _ = balanced_sample(labels, SAMPLE_ROWS, rng)
    folds = assign_folds(labels[rows], None, TEXT_FOLDS, rng)
    own = Corpus.of([texts[row] for row in rows]).fit(np.arange(len(rows)), labels[rows], folds)
    return bool(own and _Stack(labels[rows], None, None).gains(one_logit_each(own.out_of_fold), 0))


class _Stack:
    """Out-of-fold logits of shape (rows, classes), summed with one factor each, and a bias."""

    def __init__(
        self, labels: Indices, groups: Indices | None, weights: Doubles | None, *terms: Doubles
    ) -> None:
        self._labels, self._groups, self._weights, self._terms = labels, groups, weights, terms
        self._losses = self._fitted_losses()
        self.loss = mean_of(self._losses, weights).value

    def plus(self, term: Doubles) -> "_Stack":
        return _Stack(self._labels, self._groups, self._weights, *self._terms, term)

    def gains(self, term: Doubles, min_gain: float, errors: float = CLEAR_GAIN) -> bool:
        """Whether the term clearly lowers the loss, by at least this share."""
        gain = mean_of(self._losses - self.plus(term)._losses, self._weights)
        return gain.value > max(min_gain * self.loss, errors * gain.standard_error(self._groups))

    def _fitted_losses(self) -> Doubles:
        n_classes = self._terms[0].shape[1] if self._terms else self._labels.max() + 1
        terms = self._terms or [np.zeros((len(self._labels), n_classes))]
        stacked = np.stack(terms, axis=-1)
        hits = np.eye(n_classes)[self._labels]
        shares = np.ones(len(hits)) if self._weights is None else self._weights
        shares = shares / shares.sum()

        def probabilities(point: Doubles) -> Doubles:
            return softmax(stacked @ point[n_classes:] + point[:n_classes])

        def loss(point: Doubles) -> tuple[float, Doubles]:
            found = probabilities(point)
            errors = (found - hits) * shares[:, None]
            slopes = np.append(errors.sum(axis=0), np.tensordot(errors, stacked, 2))
            return float(log_losses(self._labels, found) @ shares), slopes

        # No factor is negative: leaving a fold out makes a useless score point the wrong way.
        bounds = [(None, None)] * n_classes + [(0, None)] * len(terms)
        start = np.append(np.zeros(n_classes), np.full(len(terms), 1 / len(terms)))
        best = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
        return log_losses(self._labels, probabilities(best))
