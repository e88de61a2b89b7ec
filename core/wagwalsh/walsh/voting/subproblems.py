"""The binary subproblems, or questions, that stand for many classes: one-vs-one if it fits."""

import numpy as np

from wagwalsh.common.arrays import Indices
from wagwalsh.errors import TrainingError
from wagwalsh.walsh.voting.scorer import Sides

# Up to 26 classes, every pair has a question of its own.
MAX_QUESTIONS = 325
# Where sides hold several classes, about this many questions set each pair apart.
REPEATS = 2


def count_questions(n_classes: int) -> int:
    return min(n_classes * (n_classes - 1) // 2, MAX_QUESTIONS)


def choose_questions(class_sizes: Indices, n_members: int, rng: np.random.Generator) -> Sides:
    """At most `n_members` questions that set every pair of classes apart. Side 0 is the larger."""
    n_classes = len(class_sizes)
    n_questions = min(count_questions(n_classes), n_members)
    first, second = np.triu_indices(n_classes, 1)
    if n_questions == len(first):
        questions = np.zeros((n_questions, n_classes), np.int8)
        questions[np.arange(n_questions), first] = -1
        questions[np.arange(n_questions), second] = 1
    else:
        questions = _grouped(n_classes, n_questions, rng)
    questions[questions @ class_sizes > 0] *= -1
    return np.unique(questions, axis=0)


def _grouped(n_classes: int, n_questions: int, rng: np.random.Generator) -> Sides:
    """Questions of several classes a side, each built to split the pairs split least so far."""
    wanted = np.sqrt(REPEATS * n_classes * (n_classes - 1) / 2 / n_questions)
    size = min(n_classes, 2 * max(2, int(np.ceil(wanted))))
    questions = np.zeros((n_questions, n_classes), np.int8)
    need = 1 - np.eye(n_classes)
    for question in questions:
        gains = np.zeros((2, n_classes))
        pick = int((need.max(axis=1) + 1e-3 * need.mean(axis=1)).argmax())
        for turn in range(size):
            side = turn % 2
            question[pick] = 2 * side - 1
            gains[1 - side] += need[pick]
            gains[:, pick] = -np.inf
            pick = int((gains[1 - side] * (1 + 1e-3 * rng.random(n_classes))).argmax())
        split = np.ix_(question < 0, question > 0)
        need[split] *= 0.01
        need.T[split] *= 0.01
    if (need == 1).any():
        raise TrainingError(
            f"n_members={n_questions} is too few to tell {n_classes} classes apart. "
            "Raise it, or leave it out."
        )
    return questions
