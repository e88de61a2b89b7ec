"""A trained model: named rows in, labels with probabilities and their reasons out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import repeat
from operator import getitem
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, get_args
from warnings import warn

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.messages import listed
from wagwalsh.common.threads import parallel_map
from wagwalsh.display.blocks import Blocks
from wagwalsh.display.hooks import Displayed
from wagwalsh.ensembles.scoring import Classifier, MemberVotes, member_hits, right_choices
from wagwalsh.ensembles.spectrum import Spectrum
from wagwalsh.errors import RowError, RowWarning
from wagwalsh.features.inputs import Inputs
from wagwalsh.model.conformal import ConformalSets
from wagwalsh.model.contributions import Explainer
from wagwalsh.model.decision import Decision
from wagwalsh.model.drift.distributions import Distributions
from wagwalsh.model.drift.monitor import Monitor
from wagwalsh.model.drift.report import Drift
from wagwalsh.model.file import Contents, pack
from wagwalsh.model.info import ModelInfo
from wagwalsh.model.intervals import Intervals
from wagwalsh.model.memory import Memory
from wagwalsh.model.scored_columns import scored_frame
from wagwalsh.model.segments import MIN_ROWS, Segments
from wagwalsh.schema.columns import Schema
from wagwalsh.schema.decoder import Decoded, Decoder
from wagwalsh.schema.frames import check_frame, collected, frame_cells, is_frame
from wagwalsh.schema.labels import Label, find_class, typed_labels, unequal_labels
from wagwalsh.schema.row_warnings import summaries
from wagwalsh.walsh.mixture.scorer import MixtureScorer

if TYPE_CHECKING:
    from wagwalsh.walsh.mixture.compiled_scorer import CompiledMixture

Include = Literal["members", "agreement", "interval", "conformal", "contributions"]
INCLUDES: tuple[Include, ...] = get_args(Include)
DEFAULT_COVERAGE = 0.9
# Parsed JSON takes about this many times its size as Python objects.
OBJECT_OVERHEAD = 8
# A thread scores up to this many rows at a time. Segments are so quick that they need more.
THREAD_ROWS, SEGMENT_THREAD_ROWS = 2048, 16_384
# From this many rows, compiled networks soon repay the half second that loading numba takes.
COMPILED_ROWS = 20_000

Answer = dict[str, Any]
Frame = TypeVar("Frame")


class Scored(NamedTuple):
    """Decoded rows, with their probabilities and the codes of their labels."""

    values: Doubles
    probabilities: Doubles
    labels: Indices


@dataclass(frozen=True, eq=False, repr=False)
class Model(Displayed):
    """Comes from `wagwalsh.train` or `wagwalsh.load`. Safe to share between threads."""

    info: ModelInfo
    inputs: Inputs
    classifier: Classifier
    spectrum: Spectrum
    conformal: ConformalSets
    reference: Singles
    """(features,) Means over the training rows, from which contributions are measured."""
    intervals: Intervals | None
    """None in a model of format 1."""
    memory: Memory | None = None
    distributions: Distributions | None = None
    """Those of the inputs in training. None in a model of format 1."""

    def _summary(self) -> Blocks:
        return self.info._summary()

    def _report(self) -> Blocks:
        from wagwalsh.model.views import weights_view

        is_wagged = self.classifier.scorer.weight_vector is not None
        return self.info._report(weights_view(self).model_dump() if is_wagged else None)

    @property
    def schema(self) -> Schema:
        return self.inputs.schema

    @property
    def classes_(self) -> NDArray[Any]:
        """`info.classes` in the target's own type, under scikit-learn's name."""
        return typed_labels(self.info.classes, self.info.label_type)

    @cached_property
    def decoder(self) -> Decoder:
        return self.inputs.decoder()

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.classifier, self.reference, self.inputs, self.memory)

    @cached_property
    def monitor(self) -> Monitor:
        return Monitor(self.info, self.inputs, self.distributions)

    @cached_property
    def _segments(self) -> Segments | None:
        return Segments.of(self.classifier)

    @cached_property
    def _compiled(self) -> "CompiledMixture | None":
        if not isinstance(scorer := self.classifier.scorer, MixtureScorer):
            return None
        from wagwalsh.walsh.mixture.compiled_scorer import CompiledMixture

        return CompiledMixture.of(self.classifier.encoding, scorer)

    @property
    def n_members(self) -> int:
        return self.info.n_members

    @cached_property
    def nbytes(self) -> int:
        """Roughly the memory that the model holds."""
        text = len(self.info.model_dump_json()) + len(self.schema.model_dump_json())
        text += sum(len(term) + 8 for words in self.inputs.texts.values() for term in words.terms)
        return sum(array.nbytes for array in self.arrays().values()) + OBJECT_OVERHEAD * text

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Every number that the model's file holds, by `part.name`."""
        parts = {
            "words": self.inputs.arrays(),
            "memory": self.memory.arrays() if self.memory else {},
            "encoding": self.classifier.encoding.arrays(),
            "scorer": self.classifier.scorer.arrays(),
            "spectrum": self.spectrum.arrays(),
            "conformal": self.conformal.arrays(),
            "intervals": self.intervals.arrays() if self.intervals else {},
            "distributions": self.distributions.arrays() if self.distributions else {},
            "contributions": {"reference": self.reference},
        }
        return {f"{part}.{name}": held[name] for part, held in parts.items() for name in held}

    def to_bytes(self) -> bytes:
        """The contents of the model's file."""
        return pack(Contents(self.info, self.schema, self.inputs.parts, self.arrays()))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that `wagwalsh.load` and the service read."""
        Path(path).write_bytes(self.to_bytes())

    def predict(
        self,
        rows: Any,
        *,
        include: Collection[str] = (),
        coverage: float = DEFAULT_COVERAGE,
        positive_class: Label | None = None,
        threshold: float | None = None,
        strict: bool = False,
    ) -> list[Answer]:
        """Score a list of {column: value}, or a pandas or Polars frame.

        Each answer has the fields of `prediction.Prediction`.
        `include` adds any of `INCLUDES`. A conformal set holds the true class at `coverage`.
        With `strict`, a value that would draw a warning raises RowError instead.
        """
        return self.answer(
            self._decode(rows, strict),
            include=include,
            coverage=coverage,
            positive_class=positive_class,
            threshold=threshold,
        )

    def predict_frame(
        self,
        frame: Frame,
        *,
        positive_class: Label | None = None,
        threshold: float | None = None,
        strict: bool = False,
        n_jobs: int | None = -1,
    ) -> Frame:
        """Score a pandas or Polars frame, and give one of the same kind, with the same index.

        Its columns are those that a scored file gains: `prediction`, in the target's own type,
        `confidence`, `probability_<class>` for each class, and `warnings`.
        """
        check_frame(frame)
        decision, classes = self.decision(positive_class, threshold), self.info.classes
        values, warnings = self._decode(rows := collected(frame), strict)
        if message := unequal_labels(rows, self.info.target, classes, self.info.label_type):
            warn(message, RowWarning, stacklevel=2)
        probabilities = self.probabilities(values, n_jobs or 1, len(values))
        labels = decision.apply(probabilities, classes)
        scored: Frame = scored_frame(frame, classes, self.classes_, labels, probabilities, warnings)
        return scored

    def predict_proba(self, rows: Any, *, strict: bool = False, n_jobs: int | None = -1) -> Doubles:
        """Shape (rows, classes), in the order of `classes_`. `rows` are as for `predict`.

        An array has no room for the rows' warnings, so they are summed up in one `RowWarning`.
        """
        values, warnings = self._decode(rows, strict)
        if warnings:
            found = summaries(warnings.counts(), self.schema)
            warn(" ".join(summary.message for summary in found), RowWarning, stacklevel=2)
        return self.probabilities(values, n_jobs or 1, len(values))

    def drift(self, rows: Any, *, n_jobs: int | None = -1) -> Drift:
        """How these rows, and the answers to them, differ from training. See `predict` for rows."""
        values = self._decode(rows, strict=False).values
        probabilities = self.probabilities(values, n_jobs or 1, len(values))
        return self.monitor.assess(self.monitor.tally(values, probabilities))

    def _decode(self, rows: Any, strict: bool) -> Decoded:
        if is_frame(rows):
            dates = {column.name for column in self.schema.columns if column.takes_any_date}
            return self.decoder.from_columns(frame_cells(rows, self.schema.names, dates), strict)
        return self.decoder.from_rows(rows, strict)

    def probabilities(self, values: Doubles, n_jobs: int | None = None, n_rows: int = 0) -> Doubles:
        """Shape (rows, classes), from the decoder's values. `n_jobs` threads share the rows.

        `n_rows` is how many the caller will score in all, if it can afford to load kernels.
        """
        score = partial(self._probabilities, n_rows=n_rows)
        if n_jobs is None or len(values) <= THREAD_ROWS:
            return score(values)
        step = SEGMENT_THREAD_ROWS if self._segments else THREAD_ROWS
        blocks = np.array_split(values, -(-len(values) // step))
        return np.concatenate([*parallel_map(score, blocks, n_jobs)])

    def _probabilities(self, values: Doubles, n_rows: int = 0) -> Doubles:
        scorer = (
            (n_rows >= COMPILED_ROWS and self._compiled)
            or (len(values) >= MIN_ROWS and self._segments)
            or self.classifier
        )
        return self._remembered(scorer.probabilities(values), values)

    def _with_votes(self, values: Doubles) -> tuple[Doubles, MemberVotes]:
        if len(values) >= MIN_ROWS:
            return self.probabilities(values), self.classifier.member_votes(values)
        probabilities, votes = self.classifier.with_votes(values)
        return self._remembered(probabilities, values), votes

    def _remembered(self, probabilities: Doubles, values: Doubles) -> Doubles:
        return self.memory.apply(probabilities, values) if self.memory else probabilities

    def decision(
        self, positive_class: Label | None = None, threshold: float | None = None
    ) -> Decision:
        """The rule in force: a threshold given here replaces the one the model was trained with."""
        trained = self.info.decision
        if positive_class is None:
            positive_class = trained.positive_class
        else:
            positive_class = find_class(positive_class, self.info.classes, error=RowError)
        if threshold is None:
            if positive_class != trained.positive_class:
                message = "`positive_class` needs a `threshold`, from 0 to 1, to have any effect."
                raise RowError(message, fields=["threshold"])
            return trained
        if positive_class is None:
            raise RowError(
                f"`threshold` needs a `positive_class`, one of {listed(self.info.classes, 20)}.",
                fields=["positive_class"],
            )
        if not 0 <= threshold <= 1:
            message = f"`threshold` must be from 0 to 1, not {threshold!r}."
            raise RowError(message, fields=["threshold"])
        return Decision(positive_class=positive_class, threshold=threshold)

    def decide(
        self,
        probabilities: Doubles,
        positive_class: Label | None = None,
        threshold: float | None = None,
    ) -> Indices:
        """Each row's label, as an index into `info.classes`."""
        return self.decision(positive_class, threshold).apply(probabilities, self.info.classes)

    def answer(
        self,
        decoded: Decoded,
        *,
        include: Collection[str] = (),
        coverage: float = DEFAULT_COVERAGE,
        positive_class: Label | None = None,
        threshold: float | None = None,
        observe: Callable[[Scored], None] | None = None,
    ) -> list[Answer]:
        """`predict` for rows that are already decoded. The answers hold plain JSON types.

        `observe` is given the same answers as arrays.
        """
        decision, classes = self.decision(positive_class, threshold), self.info.classes
        values, votes = decoded.values, None
        if include and ("members" in include or "agreement" in include):
            probabilities, votes = self._with_votes(values)
        else:
            probabilities = self._probabilities(values)
        labels, rows = decision.apply(probabilities, classes), probabilities.tolist()
        if observe:
            observe(Scored(values, probabilities, labels))
        by_class = map(dict, map(zip, repeat(classes), rows))
        answers: list[Answer] = [
            {
                "label": classes[label],
                "confidence": shares[label],
                "probabilities": named,
                "warnings": [],
            }
            for label, shares, named in zip(labels.tolist(), rows, by_class, strict=True)
        ]
        if len(lists := decoded.warnings.lists) > 1:
            for answer, code in zip(answers, decoded.warnings.codes.tolist(), strict=True):
                for warning in lists[code]:  # `model_dump` takes ten times as long.
                    answer["warnings"].append(warning.__dict__.copy())
        if not decision.is_plain:
            for answer in answers:
                answer["decision"] = decision.model_dump()
        if include:
            extras = self.extras(include, values, probabilities, labels, votes, coverage)
            for name, by_row in extras.items():
                for answer, extra in zip(answers, by_row, strict=True):
                    answer[name] = extra
        return answers

    def check_include(self, include: Collection[str], coverage: float) -> None:
        """Refuse parts of an answer that this model cannot give."""
        if not set(include) <= set(INCLUDES):
            raise RowError(f"include must be a list drawn from {list(INCLUDES)}, not {include!r}.")
        if "interval" in include and self.intervals is None:
            raise RowError(
                "This model has no intervals, as wagwalsh 0.1.0 trained it. Train it again, or "
                "leave interval out of include.",
                fields=["include"],
            )
        if "conformal" in include and not 0 < coverage <= 1:
            raise RowError(f"coverage must be above 0 and at most 1, not {coverage!r}.")

    def extras(
        self,
        include: Collection[str],
        values: Doubles,
        probabilities: Doubles,
        labels: Indices,
        votes: MemberVotes | None,
        coverage: float,
    ) -> dict[str, Sequence[Any]]:
        """Each included part, by row."""
        self.check_include(include, coverage)
        extras: dict[str, Sequence[Any]] = {}
        if votes and "members" in include:
            extras["members"] = self._members(votes)
        if votes and "agreement" in include:
            extras["agreement"] = self._agreement(votes, labels)
        if "interval" in include:
            extras["interval"] = self._intervals(values, probabilities, labels)
        if "conformal" in include:
            extras["conformal"] = self._conformal_sets(probabilities, labels, coverage)
        if "contributions" in include:
            extras["contributions"] = self._contributions(values, probabilities, labels)
        return extras

    @cached_property
    def _member_choices(self) -> list[list[tuple[int, list[str], float]]]:
        """For each member and each answer that it can give: its index, the classes, its weight."""
        scorer, classes = self.classifier.scorer, self.info.classes
        members = (
            scorer.member_indices.tolist(),
            scorer.member_options,
            scorer.member_weights.tolist(),
        )
        return [
            [(index, [classes[code] for code in option], weight) for option in options]
            for index, options, weight in zip(*members, strict=True)
        ]

    def _members(self, votes: MemberVotes) -> list[list[Answer]]:
        return [
            [
                {"index": index, "classes": side[:], "confidence": confidence, "weight": weight}
                for (index, side, weight), confidence in zip(
                    map(getitem, self._member_choices, choices), confidences, strict=True
                )
            ]
            for choices, confidences in zip(
                votes.choice.tolist(), votes.confidence.tolist(), strict=True
            )
        ]

    @cached_property
    def _right_choices(self) -> Indices:
        return right_choices(self.classifier.scorer, len(self.info.classes))

    def _agreement(self, votes: MemberVotes, labels: Indices) -> list[float | None]:
        agreeing, asked = member_hits(votes, self._right_choices, labels)
        counts = zip(agreeing.sum(axis=1).tolist(), asked.sum(axis=1).tolist(), strict=True)
        return [part / whole if whole else None for part, whole in counts]

    def _intervals(self, values: Doubles, probabilities: Doubles, labels: Indices) -> list[Answer]:
        assert self.intervals is not None
        spreads = self.classifier.member_spread(values, labels, len(self.info.classes))
        low, high = self.intervals.bounds(probabilities[np.arange(len(labels)), labels], spreads)
        return [{"low": a, "high": b} for a, b in zip(low.tolist(), high.tolist(), strict=True)]

    def _conformal_sets(
        self, probabilities: Doubles, labels: Indices, coverage: float
    ) -> list[Answer]:
        classes = self.info.classes
        inside = self.conformal.members(probabilities, labels, coverage).tolist()
        likeliest_first = np.argsort(-probabilities, axis=1, kind="stable").tolist()
        return [
            {"coverage": coverage, "labels": [classes[code] for code in order if kept[code]]}
            for kept, order in zip(inside, likeliest_first, strict=True)
        ]

    def _contributions(
        self, values: Doubles, probabilities: Doubles, labels: Indices
    ) -> list[Answer]:
        first, second = np.argsort(-probabilities, axis=1, kind="stable")[:, :2].T
        rivals = np.where(first == labels, second, first)
        bases, columns = self.explainer.explain(values, labels, rivals)
        largest_first = np.argsort(-np.abs(columns), axis=1, kind="stable")
        names, exact = self.info.features, self.explainer.exact
        return [
            {
                "against": self.info.classes[rival],
                "base": base,
                "exact": exact,
                "columns": [
                    {"column": names[place], "contribution": own[place]} for place in order
                ],
            }
            for rival, base, own, order in zip(
                *(part.tolist() for part in (rivals, bases, columns, largest_first)), strict=True
            )
        ]
