"""One simulated study, analysed by `compare` just as a user's file would be."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from predimp_core.comparison.compare import compare
from predimp_core.comparison.result import Result
from predimp_core.resampling.tasks import Progress
from predimp_core.simulation.population import Population

KNOWN_SLOPE = 1.0
EVENT_RATE = 0.3


def marker_population(marker_slopes: Sequence[float]) -> Population:
    """One known risk factor, and then the markers."""
    return Population.of([KNOWN_SLOPE, *marker_slopes], EVENT_RATE)


def simulated_study(
    marker_slopes: Sequence[float],
    patients: int,
    resamples: int,
    seed: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Add the markers to the known risk factor."""
    data = marker_population(marker_slopes).draw(1, patients, np.random.default_rng(seed)).precise()
    names = ["Risk factor", *(f"Marker {k + 1}" for k in range(len(marker_slopes)))]
    frame = pd.DataFrame(data.columns[0, 1:].T, columns=names).assign(Event=data.event[0])
    models: dict[str, Any] = {
        "old": names[:1],
        "new": names,
        "shape": "linear",
        "resamples": resamples,
    }
    return compare(frame, "Event", progress=progress, **models)
