"""One-sided tests, stated as Andersen and Martinez state them: the confidence that we are ahead."""

import numpy as np
from scipy import stats


def _differences(ours, theirs):
    # Equal accuracies reached by different sums must count as a tie.
    return np.round(np.subtract(ours, theirs), 9)


def t_confidence(ours, theirs):
    """Student's paired test. Negative where `theirs` is ahead, and 0.5 where nothing differs."""
    differences = _differences(ours, theirs)
    if not np.ptp(differences):
        return float(np.sign(differences[0])) or 0.5
    t = differences.mean() / stats.sem(differences)
    confidence = stats.t.cdf(abs(t), len(differences) - 1)
    return float(-confidence if round(t, 6) < 0 else confidence)


def wilcoxon_confidence(ours, theirs):
    """Wilcoxon's signed-rank test, without the ties."""
    differences = _differences(ours, theirs)
    if not differences.any():
        return 0.5
    return float(1 - stats.wilcoxon(differences[differences != 0], alternative="greater").pvalue)
