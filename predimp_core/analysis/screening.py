"""Several candidate markers, each added to the same old model on the same patients."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import inf, isfinite
from types import EllipsisType
from typing import Any

import numpy as np
import pandas as pd

from predimp_core.analysis.variants import Variant
from predimp_core.arrays import Array
from predimp_core.comparison.compare import compare
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import prepare_study
from predimp_core.comparison.verdict import Conclusion
from predimp_core.data.options import ColumnOptions, ValidationOptions
from predimp_core.errors import Caution, PredimpError
from predimp_core.files.reading import Source, read_table
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import counted, named, quoted

_CHECKING = 0.05
_ABOUT_THE_DATA = {*ColumnOptions.model_fields, *OutcomeOptions.model_fields} - {
    *ValidationOptions.model_fields
}


@dataclass(frozen=True)
class Screening:
    """`candidates` run from the largest log-loss gain down.

    Those that are `unsettled` are not ranked and follow; those with a `problem` come last. The
    winner is first, and alone has gains, a verdict and `settings` that allow for picking it.

    Attributes
    ----------
    tried
        The number of candidates that `adjusted_p` allows for: all that were fit to be tried.
    n, n_without_candidates
        The patients scored, and how many the old model alone could have used.
    answer
        The winner's verdict and its grounds, if there was a choice to allow for.
    """

    candidates: tuple[Variant, ...]
    tried: int
    n: int
    n_without_candidates: int
    answer: Conclusion | None = None

    @property
    def ranked(self) -> tuple[Variant, ...]:
        return tuple(each for each in self.candidates if not (each.problem or each.unsettled))

    @property
    def sentence(self) -> str:
        tried = counted(self.tried, "candidate")
        text = f"{tried} tried, each on the same {counted(self.n, 'patient')}"
        if lost := self.n_without_candidates - self.n:
            text += f" ({lost:,} more lack a candidate's value)"
        if any(isfinite(each.adjusted_p) for each in self.ranked):
            clear = [each.name for each in self.ranked if each.adjusted_p < 0.05]
            text += (
                f". After allowing for the number tried (Holm), {named(clear) or 'none'} "
                f"{'have' if len(clear) > 1 else 'has'} p < 0.05"
            )
        if unsettled := [each.name for each in self.candidates if each.unsettled]:
            text += f". {named(unsettled)} cannot be ranked until a caution is settled"
        if failed := [each.name for each in self.candidates if each.problem]:
            text += f". {named(failed)} could not be analysed"
        if self.answer:
            text += (
                f". The gains of {quoted(self.candidates[0].name)} allow for its being picked as "
                "the best; the others' are as if each had been the only one"
            )
        elif len(self.ranked) > 1:
            text += (
                ". Intervals do not allow for the number tried, so the best "
                "candidate's gain is likely to be overstated"
            )
        return f"{text}."

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows(), index=[each.name for each in self.candidates])

    def to_dict(self) -> dict[str, Any]:
        worded = {"answer": self.answer and asdict(self.answer), "sentence": self.sentence}
        return json_values(vars(self) | {"candidates": self._rows()} | worded)

    def _rows(self) -> list[dict[str, Any]]:
        return [each.row() | {"adjusted_p": each.adjusted_p} for each in self.candidates]


def screen(
    data: Source,
    outcome: str | EllipsisType | None = ...,
    event: str | float | bool | EllipsisType | None = ...,
    old: Sequence[str] | EllipsisType | None = ...,
    candidates: Sequence[str] | None = None,
    *,
    settings: Settings | None = None,
    validation: Source | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Screening:
    """Add each candidate in turn to the old model. Other arguments are those of `compare`.

    All are judged on the same patients, who must have every candidate that is not imputed. The
    new model of `settings` is ignored.
    """
    if "new" in options:
        raise PredimpError('Screening takes "candidates" in place of "new".')
    if candidates is None:
        candidates = settings.candidates if settings else ()
    given = {"outcome": outcome, "event": event, "old": old, "new": candidates} | options
    # A cut-off that was searched for belongs to the new model, which is ignored.
    if settings and settings.cut_to_find:
        settings = settings.adding([])
    shared = Settings.of(given | {"candidates": None}, settings)
    names = [name for name in shared.new if name != shared.score]
    if not names:
        raise PredimpError("Choose at least one candidate marker.")
    table = read_table(data, shared)
    second = None if validation is None else read_table(validation, shared.validation_reading)

    def size(added: tuple[str, ...], settings: Settings) -> tuple[int, int]:
        study = prepare_study(table, settings.adding(added), second)
        return len(study.fitted.patients), len(study.scored.patients)

    # A fault in the outcome or the old model is everybody's, and stops the screening.
    without = size((), shared)
    usable, incomplete, refused = [], [], []
    for done, name in enumerate(names):
        stage(progress, 0, _CHECKING)(done / len(names))
        try:
            if name in shared.old:
                raise PredimpError(f"{quoted(name)} is in the old model already.")
            if size((name,), shared) != without:
                incomplete.append(name)
            usable.append(name)
        except PredimpError as error:
            refused.append((name, error))
    if not usable:
        raise refused[0][1]

    stated, shared = shared, shared.changed(also_complete=[*shared.also_complete, *incomplete])
    if incomplete and shared.incomplete == "impute":
        found = set()
        for name in usable:
            with suppress(PredimpError):
                found.add(size((name,), shared))
        if len(found) > 1:  # some candidates allow imputation and others do not
            without = size((), stated.changed(incomplete="exclude"))
            complete = [*stated.also_complete, *usable]
            shared = stated.changed(incomplete="exclude", also_complete=complete)
    variants, edges = [], np.linspace(_CHECKING, 1, len(usable) + 2).tolist()
    for done, name in enumerate(usable):
        report = stage(progress, edges[done], edges[done + 1])
        run = partial(compare, table, settings=shared.adding([name]), validation=second)
        variants.append(
            Variant.attempt(name, name, partial(run, progress=report, executor=executor))
        )
        report(1)
    sizes = [variant.n for variant in variants if variant.n]
    if not sizes:
        first = variants[0]
        raise PredimpError(f"No candidate could be analysed. {first.problem}", first.remedies)
    adjusted = holm(np.array([variant.p for variant in variants])).tolist()
    variants = [_adjusted(each, p) for each, p in zip(variants, adjusted, strict=True)]
    rivals = [each.name for each in variants if not (each.problem or each.unsettled)]
    variants.sort(key=lambda each: (bool(each.problem), each.unsettled, -_gain(each)))
    answer, report = None, stage(progress, edges[-2], 1)
    if len(rivals) > 1 and not (shared.fitting_method.wide or shared.has_learner):
        among = shared.adding(rivals).changed(new=None, candidates=rivals)
        best = compare(table, settings=among, validation=second, progress=report, executor=executor)
        variants, answer = _led_by(best, variants), best.conclusion
    report(1)
    variants += [Variant.refused(name, name, error) for name, error in refused]
    return Screening(tuple(variants), len(usable), sizes[0], without[1], answer)


def _adjusted(variant: Variant, p: float) -> Variant:
    """A claim needs an association that holds after allowing for the number tried."""
    by_chance = p >= 0.05 and variant.verdict in ("improved", "informative")
    return replace(variant, adjusted_p=p, verdict="no_evidence" if by_chance else variant.verdict)


def _led_by(best: Result, variants: Sequence[Variant]) -> list[Variant]:
    """The winner first, with the gains and the verdict that allow for the choice."""
    assert best.choice is not None
    own = next(each for each in variants if each.name == best.choice.winner)
    winner = replace(
        own, settings=best.settings, n=best.n, verdict=best.verdict, indices=best.indices
    )
    return [winner, *(each for each in variants if each is not own)]


def note_screening(result: Result, screening: Screening) -> None:
    """Have the result's report disclose these candidates, and show them."""
    result.memo[Screening] = screening


def screening_of(result: Result) -> Screening | None:
    return result.memo.get(Screening)


def column_cautions(result: Result, name: str) -> list[Caution]:
    """What would withhold the verdict if this column were a covariate, and does not already."""
    settings, known = result.settings, {caution.text for caution in result.cautions}
    alone = Settings.of(
        {key: value for key, value in settings.given().items() if key in _ABOUT_THE_DATA}
    ).changed(new=[name], shape="linear")
    try:
        cautions = prepare_study(result.scored.table, alone.without_references(), None).cautions
    except PredimpError:
        return []  # a column can make groups though no model could hold it
    # The rest concern how patients were sampled, which `alone` leaves unsaid.
    own = {name, *result.scored.table.sources(name)}
    return [
        each
        for each in cautions
        if each.withholds_verdict and each.text not in known
        if any(own & {*remedy.changes.get("confirmed_values", ())} for remedy in each.remedies)
    ]


def holm(p: Array) -> Array:
    """Holm's (1979) step-down adjustment. A NaN stays NaN, but counts as a test that was tried."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def _gain(variant: Variant) -> float:
    if variant.problem:
        return -inf
    gain = variant.indices["log_loss"]
    return next(filter(isfinite, (gain.estimate, gain.apparent)), -inf)
