"""Several candidates in one table: each added, all added, and each against the best."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from predimp_core.comparison.choice import as_if_named
from predimp_core.comparison.choosing import Chosen, ranked_codings
from predimp_core.comparison.estimates import IndexValue, index_measure, index_values
from predimp_core.comparison.fitting import added_terms, fit_design
from predimp_core.comparison.pipeline import Pipeline, build_pipeline
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import prepare_study
from predimp_core.comparison.verdict import deciding_index
from predimp_core.data.options import Needs
from predimp_core.design.terms import Coding
from predimp_core.errors import PredimpError
from predimp_core.models.model import Model
from predimp_core.models.profile import Z_95
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.steps import NEW, OLD, SameTerms
from predimp_core.resampling.tasks import Progress, single_threaded_blas, stage
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import named, quoted, sentences

MOST_MARKERS = 10
_EVENTS_PER_TERM = 5
_PARTS = ("apparent", "estimate", "lower", "upper")

Gains = Mapping[str, IndexValue]


@dataclass(frozen=True)
class Addition:
    """`gains` are over the old model. `behind` holds the best marker's gains over this one."""

    markers: tuple[str, ...]
    gains: Gains
    behind: Gains | None = None


@dataclass(frozen=True)
class MarkerTable:
    """At one `horizon`, if there is follow-up. `key` is that of the deciding index.

    Attributes
    ----------
    best
        The gains of the winner, who is the first of `each`, allowing for the choice.
    each
        The leading candidates, each as if it had been the only one.
    together
        All the candidates in one model, if the events afford it.
    """

    horizon: float | None
    key: str
    best: Gains
    each: tuple[Addition, ...]
    together: Addition | None

    @property
    def winner(self) -> str:
        return self.each[0].markers[0]

    @property
    def sentence(self) -> str:
        """The head-to-head verdicts."""
        leads = {x.markers[0]: x.behind[self.key] for x in self.each if x.behind}
        beaten = [name for name, lead in leads.items() if lead.lower > 0]
        level = [name for name, lead in leads.items() if lead.lower <= 0]
        winner = quoted(self.winner)
        return sentences(
            f"{winner} predicts better than {named(beaten, MOST_MARKERS)}." if beaten else "",
            f"These data do not show that {winner} is better than "
            f"{named(level, MOST_MARKERS, 'or')}."
            if level
            else "",
        )


@dataclass(frozen=True)
class SideBySide:
    """A table for each horizon, or just one. `tried` counts all the candidates."""

    tables: tuple[MarkerTable, ...]
    tried: int

    def to_frame(self) -> pd.DataFrame:
        """A row for each horizon, comparison and index."""
        rows: list[dict[str, Any]] = []
        for table in self.tables:
            compared = [("best, allowing for the choice", "old", table.best)]
            for each in filter(None, [*table.each, table.together]):
                name = " + ".join(each.markers)
                compared.append((name, "old", each.gains))
                compared += [(table.winner, name, each.behind)] if each.behind else []
            rows += [
                {"horizon": table.horizon, "model": model, "against": against, "index": key}
                | {part: getattr(value, part) for part in _PARTS}
                for model, against, gains in compared
                for key, value in gains.items()
            ]
        return pd.DataFrame(rows)

    def to_dict(self) -> dict[str, Any]:
        verdicts = [table.sentence for table in self.tables]
        rows = self.to_frame().to_dict("records")
        return json_values({"tried": self.tried, "verdicts": verdicts, "rows": rows})


def side_by_side(
    result: Result,
    horizons: Sequence[float] = (),
    *,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> SideBySide:
    """For a result with `candidates`: at its own horizon, and at any further `horizons`.

    Within a table, every model is refitted to the same resamples.
    """
    settings = result.settings
    if not has_rivals(result):
        raise PredimpError('A table of markers needs two or more "candidates".')
    if horizons and not result.offers(Needs.FOLLOW_UP):
        raise PredimpError(f"Horizons do not apply to {result.outcome.description}.")
    times = sorted({settings.horizon or 0, *horizons})
    for done, time in enumerate(times):
        if (MarkerTable, time) not in result.memo:
            at = settings.changed(horizon=time or None)
            report = stage(progress, done / len(times), (done + 1) / len(times))
            with single_threaded_blas():
                result.memo[MarkerTable, time] = _table(result, at, executor, report)
    tables = tuple(result.memo[MarkerTable, time] for time in times)
    result.memo[SideBySide] = found = SideBySide(tables, len(settings.candidates))
    return found


def has_rivals(result: Result) -> bool:
    return len(result.settings.candidates) > 1


def latest_side_by_side(result: Result) -> SideBySide:
    """With the horizons that were last asked for, which the report then shows too."""
    return result.memo.get(SideBySide) or side_by_side(result)


def _table(
    result: Result, settings: Settings, executor: Executor | None, progress: Progress
) -> MarkerTable:
    study = prepare_study(result.development.table, settings, result.validation_table)
    pipeline = build_pipeline(study, settings, executor, stage(progress, 0, 0.05))
    chosen, key = pipeline.chosen, deciding_index(result.indices).index.key
    assert chosen is not None
    indices = [result.indices[each].index for each in (key, "delta_auc")]

    def gains(experiment: Experiment) -> Gains:
        return index_values(
            experiment, indices, experiment.run(index_measure(indices), executor)[1]
        )

    codings, old = ranked_codings(chosen, settings), _Fitted.of(pipeline, chosen, [], settings)
    best = _Fitted.of(pipeline, chosen, codings[:1], settings)
    rivals, each = len(codings) - 1, []
    for done, coding in enumerate(codings[:MOST_MARKERS]):
        progress((done + 1) / (min(len(codings), MOST_MARKERS) + 2))
        fitted = _Fitted.of(pipeline, chosen, [coding], settings) if done else best
        behind = _among(gains(_against(pipeline, fitted, best)), rivals) if done else None
        each.append(Addition((coding.name,), gains(_against(pipeline, old, fitted)), behind))
    together, outcome = None, chosen.pool.fitted.recorded.outcome
    terms = chosen.pool.designs[0].slopes + sum(len(coding.terms) for coding in codings)
    if terms * _EVENTS_PER_TERM <= outcome.limiting_count:
        with suppress(PredimpError):  # some may be collinear
            every = _Fitted.of(pipeline, chosen, codings, settings)
            together = Addition(settings.candidates, gains(_against(pipeline, old, every)))
    own = settings.horizon == result.settings.horizon
    corrected = (
        {x.key: result.indices[x.key] for x in indices} if own else gains(pipeline.experiment)
    )
    return MarkerTable(settings.horizon, key, corrected, tuple(each), together)


@dataclass(frozen=True)
class _Fitted:
    model: Model
    log_odds: np.ndarray

    @classmethod
    def of(
        cls, pipeline: Pipeline, chosen: Chosen, added: Sequence[Coding], settings: Settings
    ) -> "_Fitted":
        """The old model plus these markers, with its log-odds for the scored patients."""
        study, (old, every) = pipeline.study, chosen.pool.designs
        design = every.recoded(every.with_only(*added), study.fitted.patients.columns)
        model = fit_design(study.fitted, design, added_terms(old, design), settings, [old])
        basis = model.basis
        if study.validated:
            basis = basis.for_patients(design.encode(study.scored.patients.columns))
        return cls(model, study.scored.outcome.scored_log_odds(basis.predict(model.coefficients)))


def _against(pipeline: Pipeline, old: _Fitted, new: _Fitted) -> Experiment:
    """The pipeline's own resamples, for another pair of models."""
    experiment, pair = as_if_named(pipeline.experiment), {OLD: old, NEW: new}
    regressions = {role: SameTerms(pair[role].model) for role in experiment.regressions}
    return replace(
        experiment,
        log_odds=(old.log_odds, new.log_odds),
        regressions=dict(regressions),
        alike=np.allclose(old.log_odds, new.log_odds, rtol=0, atol=1e-7),
    )


def _among(leads: Gains, rivals: int) -> Gains:
    """The best was picked for its lead, so each interval takes Bonferroni's level."""
    factor = float(-ndtri(0.025 / rivals) / Z_95)
    return {
        key: replace(
            x,
            lower=x.estimate + factor * (x.lower - x.estimate),
            upper=x.estimate + factor * (x.upper - x.estimate),
        )
        for key, x in leads.items()
    }
