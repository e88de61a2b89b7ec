"""The scorers and the decision as ONNX nodes: features to probabilities, and those to a label."""

from collections.abc import Sequence

import numpy as np

from wagwalsh.ensembles.scoring import Scorer
from wagwalsh.model.decision import Decision
from wagwalsh.model.onnx.graph import DOUBLE, SINGLE, Graph
from wagwalsh.wagging.scorer import LinearScorer
from wagwalsh.walsh.networks import Networks
from wagwalsh.walsh.scorer import MIN_SHARE, SHARPNESS, VOTE_LIMIT, NetworkScorer


def add_probabilities(graph: Graph, scorer: Scorer, features: str) -> str:
    """Shape (rows, classes), in double precision."""
    if isinstance(scorer, NetworkScorer):
        return _decoded(graph, scorer, _votes(graph, scorer, features))
    assert isinstance(scorer, LinearScorer)
    features = graph("Cast", features, to=DOUBLE)
    return (_vote_shares if scorer.voting else _averaged)(graph, scorer, features)


def add_codes(graph: Graph, decision: Decision, classes: Sequence[str], probabilities: str) -> str:
    """`Decision.apply`: each row's class code."""
    scores = probabilities
    if decision.threshold is not None:
        is_positive = np.array([name == decision.positive_class for name in classes])
        reached = graph("GreaterOrEqual", probabilities, decision.threshold)
        scores = graph("Where", is_positive, graph("Where", reached, 2.0, -1.0), probabilities)
    elif weights := decision.class_weight:
        scores = graph("Mul", probabilities, [weights.get(name, 1.0) for name in classes])
    return graph("ArgMax", scores, axis=1, keepdims=0)


def _averaged(graph: Graph, scorer: LinearScorer, features: str) -> str:
    logits = graph.affine(features, scorer.weights[:-1], scorer.weights[-1])
    if scorer.n_classes > 2:
        return graph("Softmax", logits, axis=1)
    lean = graph("Tanh", graph("Mul", logits, 0.5))
    return graph("Add", graph("Mul", lean, [-0.5, 0.5]), 0.5)


def _vote_shares(graph: Graph, scorer: LinearScorer, features: str) -> str:
    members, n_classes = scorer.members, scorer.n_classes
    if n_classes == 2:  # The first class's logit is 0, and wins a tie.
        members = np.concatenate([np.zeros_like(members), members], axis=2)
    stacked = members.transpose(1, 0, 2).reshape(members.shape[1], -1)
    weights, bias = (graph("Cast", part, to=DOUBLE) for part in (stacked[:-1], stacked[-1]))
    logits = graph("Reshape", graph.affine(features, weights, bias), [0, len(members), n_classes])
    chosen = graph("Equal", graph("ArgMax", logits, axis=2, keepdims=1), np.arange(n_classes))
    votes = graph.total(graph("Cast", chosen, to=DOUBLE), axis=1)
    return graph("Div", graph("Add", votes, 1 / n_classes), len(members) + 1.0)


def _votes(graph: Graph, scorer: NetworkScorer, features: str) -> str:
    """`cast_votes`. A hard vote turns on a margin's sign, which single precision can get wrong."""
    margins = _margins(graph, scorer.networks, features, DOUBLE if scorer.hard else SINGLE)
    margins = graph("Cast", margins, to=DOUBLE)
    if scorer.hard:
        return graph("Where", graph("Greater", margins, 0.0), 1.0, -1.0)
    return graph("Clip", margins, -VOTE_LIMIT, VOTE_LIMIT)


def _margins(graph: Graph, networks: Networks, features: str, precision: int) -> str:
    n_members, n_nodes = networks.output.shape
    features, hidden, hidden_bias, output, output_bias = (
        graph("Cast", part, to=precision)
        for part in (
            features,
            networks.hidden.reshape(n_members * n_nodes, -1).T,
            networks.hidden_bias.ravel(),
            networks.output,
            networks.output_bias,
        )
    )
    sums = graph.affine(features, hidden, hidden_bias)
    nodes = graph("Sigmoid" if networks.logistic else "Relu", sums)
    terms = graph("Mul", graph("Reshape", nodes, [0, n_members, n_nodes]), output)
    return graph("Add", graph.total(terms, axis=2), output_bias)


def _decoded(graph: Graph, scorer: NetworkScorer, votes: str) -> str:
    """`NetworkScorer.decode`, from the votes on."""
    tallies = graph.affine(votes, scorer.ballot, scorer.question_bias)
    if scorer.calibrated:
        odds = graph("Exp", graph("Mul", tallies, SHARPNESS))
    else:
        lean = tallies if scorer.hard else graph("Div", tallies, VOTE_LIMIT)
        lean = graph("Clip", lean, 2 * MIN_SHARE - 1, 1 - 2 * MIN_SHARE)
        odds = graph("Div", graph("Add", 1.0, lean), graph("Sub", 1.0, lean))
    both_ways = graph("Concat", graph("Reciprocal", odds), odds, axis=1)
    sides = np.concatenate([scorer.questions > 0, scorer.questions < 0]).astype(np.float64)
    losses = graph("Log", graph.affine(both_ways, sides, 1.0))
    scores = graph("Sub", scorer.offsets, graph("Mul", losses, float(scorer.slope)))
    return graph("Softmax", scores, axis=1)
