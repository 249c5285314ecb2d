"""The thresholds whose consequences a result opens with."""

from predimp_core.analysis.clinical import Classification, classification, usual_threshold
from predimp_core.comparison.result import Result
from predimp_core.data.options import Needs
from predimp_core.ui.result.exhibits import computed
from predimp_core.ui.result.sensitivity import CHECKING_COST
from predimp_core.ui.workspace import is_large


def decisions(result: Result) -> tuple[Classification, ...]:
    """At the visitor's own, or else at the average risk, unless that would keep them waiting."""
    settings = result.settings
    if not (result.has_risks and result.offers(Needs.RISK)):
        return ()
    if not settings.thresholds and is_large(result.scored.table, settings, CHECKING_COST):
        return ()

    def work(_: object) -> tuple[Classification, ...]:
        return classification(result, settings.thresholds or [usual_threshold(result)])

    return computed("classification", work) or ()
