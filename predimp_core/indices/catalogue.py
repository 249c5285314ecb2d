"""Which indices an analysis reports, in the order that they are shown."""

from collections.abc import Sequence

from predimp_core.indices.auc import DELTA_AUC
from predimp_core.indices.idi import IDI
from predimp_core.indices.index import Index
from predimp_core.indices.losses import BRIER, LOG_LOSS, ODDS_IDI
from predimp_core.indices.net_benefit import net_benefit_at
from predimp_core.indices.nri import NRI_CONTINUOUS, NRI_EVENT_RATE, nri_categorical
from predimp_core.indices.power import BETAS, DIDI_GRID, power_indices

HEADLINE_INDICES = ("log_loss", "odds_idi", "delta_auc")


def catalogue(
    *,
    betas: Sequence[float] = BETAS,
    didi_grid: Sequence[float] = DIDI_GRID,
    thresholds: Sequence[float] = (),
    cutoffs: Sequence[float] = (),
) -> tuple[Index, ...]:
    return (
        ODDS_IDI,
        DELTA_AUC,
        LOG_LOSS,
        BRIER,
        *power_indices(betas, didi_grid),
        *map(net_benefit_at, thresholds),
        *NRI_EVENT_RATE,
        *IDI,
        *NRI_CONTINUOUS,
        *(nri_categorical(cutoffs) if cutoffs else ()),
    )
