"""The integrated discrimination improvement (Pencina et al., 2008)."""

from functools import partial

from predimp_core.arrays import Array
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import Prediction
from predimp_core.indices.weighted_sample import EVENTS, NONEVENTS
from predimp_core.memo import remembered


@remembered
def _mean_q(prediction: Prediction) -> Array:
    return 1 - prediction.sample.class_means(prediction.miss())


def discrimination_slope(prediction: Prediction) -> Array:
    """(The sum of the classes' mean q - 1) / (M - 1).

    With two classes, the mean risk among events minus the mean risk among non-events.
    """
    return (_mean_q(prediction).sum(axis=-1) - 1) / (prediction.sample.classes - 1)


def _class_part(prediction: Prediction, side: int) -> Array:
    return _mean_q(prediction)[..., side]


IDI = (
    Index(
        key="idi",
        label="IDI",
        meaning="How much further apart the mean predicted risks of the outcomes move.",
        measure=discrimination_slope,
        measure_label="Discrimination slope",
        measure_bounds=(-1, 1),
        of_means=True,
        gameable=True,
    ),
    *(
        Index(
            key=f"idi_{key}",
            label=f"IDI, {group}",
            meaning=f"The {change} in mean predicted risk among {group}.",
            measure=partial(_class_part, side=side),
            measure_bounds=(0, 1),
            gameable=True,
            part_of="idi",
            of_means=True,
            two_classes_only=True,
        )
        for side, key, group, change in (
            (EVENTS, "events", "events", "rise"),
            (NONEVENTS, "nonevents", "non-events", "fall"),
        )
    ),
)
