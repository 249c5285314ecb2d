"""What the analyses of follow-up share."""

from predimp_core.errors import PredimpError
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.outcome import Outcome


def follow_up_of(outcome: Outcome, tool: str) -> FollowUp:
    if not isinstance(outcome, FollowUp):
        raise PredimpError(f"{tool} does not apply to {outcome.description}.")
    return outcome
