"""The kinds of outcome. Pages, settings and tests read this list and keep none of their own."""

from collections.abc import Mapping
from typing import Any

from predimp_core.outcomes.binary import Binary
from predimp_core.outcomes.competing import CompetingRisks
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.multicategory import Multicategory
from predimp_core.outcomes.ordered import Ordered
from predimp_core.outcomes.outcome import Outcome

DEFAULT_KIND: type[Outcome] = Binary
KINDS: dict[str, type[Outcome]] = {
    kind.kind: kind for kind in (Binary, FollowUp, CompetingRisks, Ordered, Multicategory)
}


def kind_chosen_by(settings: Mapping[str, Any]) -> type[Outcome] | None:
    """The last kind that one of these settings chooses, if any does."""
    chosen = [kind for kind in KINDS.values() if any(map(settings.get, kind.chosen_by))]
    return chosen[-1] if chosen else None
