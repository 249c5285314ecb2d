"""A published risk as it was supplied, beside its recalibration on these patients."""

from dataclasses import replace

from predimp_core.comparison.estimates import index_measure, index_values
from predimp_core.comparison.ready_made import supplied_log_odds
from predimp_core.comparison.result import Result
from predimp_core.comparison.sampled import plan_of
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.plans import FixedRisks
from predimp_core.resampling.steps import Weigh
from predimp_core.resampling.summary import ResamplingSummary

KEYS = ("log_loss", "brier", "delta_auc")


def supplied_scale(result: Result) -> str | None:
    """That of a published risk; None for points, or if there is no score."""
    if result.settings.score is None:
        return None
    supplied = result.models["old"].design.codings[result.settings.score].form.supplied
    return supplied.scale if supplied else None


@remembered
def as_supplied(result: Result) -> Result:
    """A result whose two models are both the published risk, with nothing fitted."""
    if (scale := supplied_scale(result)) is None:
        raise PredimpError('Only a published risk, given as "old_risk", can be shown as supplied.')
    result.require_risks("The score as supplied")
    scored, settings = result.study.scored, result.settings
    risks = supplied_log_odds(scored.patients.columns[str(settings.score)], scale)
    plan = plan_of(FixedRisks, scored.outcome, settings)
    indices = [result.indices[key].index for key in KEYS]
    fixed = Experiment(plan, scored.outcome, (risks, risks), (Weigh(scored.outcome),))
    experiment, resampled = fixed.run(index_measure(indices))
    used = resampled["brier"].shape[1] if resampled else 0
    return replace(
        result,
        indices=index_values(experiment, indices, resampled),
        models={},
        experiment=experiment,
        resampling=ResamplingSummary.of(experiment, used, 0),
    )
