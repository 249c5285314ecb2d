"""The location-shifted bootstrap interval of Noma et al. (2021), to set beside predimp's own."""

import numpy as np

from predimp_core.comparison.estimates import Value, index_measure, scored_in_resamples
from predimp_core.comparison.result import Result
from predimp_core.memo import remembered

MAIN_INDICES = ("delta_auc", "log_loss", "brier", "odds_idi")


def has_shifted_intervals(result: Result) -> bool:
    return result.resampling.kind == "bootstrap" and result.resampling.used > 1 and not result.alike


@remembered
def shifted_intervals(result: Result) -> dict[str, Value]:
    """The percentile interval of each resample's apparent gain, less the mean optimism.

    It uses the result's own resamples. Unstable indices are left out.
    """
    gains = {key: result.indices[key] for key in MAIN_INDICES if not result.indices[key].unstable}
    experiment, measure = result.experiment, index_measure([x.index for x in gains.values()])
    resampled = scored_in_resamples(experiment) or experiment.run(measure)[1]
    found = {}
    for key, gain in gains.items():
        own, original = resampled[key][:, np.isfinite(resampled[key]).all(axis=0)].astype(float)
        if len(own):
            shifted = np.append(gain.apparent, np.quantile(own, [0.025, 0.975]))
            found[key] = Value(gain.apparent, *(shifted - np.mean(own - original)).tolist())
    return found
