"""The published simulation tables, and how far a run of ours lies from them.

The numbers are from K. Hayashi, "Odds-based predictive improvement index for binary regression
models", Boston-Keio-Tsinghua Workshop, 29 June 2023. They are used for comparison only.
"""

from dataclasses import dataclass
from math import sqrt

from predimp_core.simulation.scenarios import EVENT_RATE, SLOPES, VARIANCE
from predimp_core.simulation.scoring import FLIPPED_AUC
from predimp_core.simulation.study import Simulation, Summary
from predimp_core.text.rounding import percent_text

DATASETS = 100_000
SIZES = (100, 400, 1600)
COLUMNS = (
    *("odds_idi", "power_idi_0.2", "power_idi_0.3", "power_idi_0.4"),
    *("didi", "idi", FLIPPED_AUC.key),
)

# Kept as printed, because the number of decimals sets the rounding error.
_MEANS = {
    ("A", 100): "0.0060 0.0127 0.0134 0.1431 0.0192 0.0114 0.0556",
    ("A", 400): "0.0019 0.0041 0.0044 0.0047 0.0077 0.0038 0.0323",
    ("A", 1600): "0.0009 0.0020 0.0021 0.0023 0.0042 0.0018 0.0227",
    ("A_prime", 100): "0.0118 0.0251 0.0264 0.0282 0.0367 0.0224 0.0989",
    ("A_prime", 400): "0.0038 0.0082 0.0867 0.0094 0.0147 0.0074 0.0570",
    ("A_prime", 1600): "0.0018 0.0041 0.0044 0.0048 0.0838 0.0038 0.0403",
    ("B", 100): "-46.497 -2.991 -1.866 -1.173 -1.780 0.0388 -0.011",
    ("B", 400): "-46.592 -2.992 -1.864 -1.168 -1.772 0.0444 0.001",
    ("B", 1600): "-46.557 -2.987 -1.859 -1.164 -1.767 0.0471 0.009",
}
_PERCENT_POSITIVE = {
    ("A", 100): (99.25, 99.38, 99.18, 98.75, 82.95, 99.25, 78.18),
    ("A", 400): (99.79, 99.83, 99.79, 99.65, 85.88, 99.86, 82.63),
    ("A", 1600): (99.93, 99.97, 99.96, 99.89, 90.15, 99.98, 89.96),
    ("A_prime", 100): (99.97, 99.98, 99.98, 99.93, 93.66, 99.97, 90.12),
    ("A_prime", 400): (100, 100, 100, 99.99, 94.96, 100, 93.06),
    ("A_prime", 1600): (100, 100, 100, 100, 98.02, 100, 97.72),
    ("B", 100): (0, 0, 0, 0, 0, 65.46, 45.94),
    ("B", 400): (0, 0, 0, 0, 0, 81.65, 50.20),
    ("B", 1600): (0, 0, 0, 0, 0, 97.59, 61.58),
}
_TEN_TIMES_TOO_LARGE = ("0.1431", "0.0867", "0.0838")
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Cell:
    """Our value beside a published one, which is corrected if it was `misprinted`.

    `se` is the Monte Carlo error of our value, and `difference_se` allows for theirs too.
    """

    ours: float
    se: float
    published: float
    decimals: int
    difference_se: float
    misprinted: bool = False

    @property
    def gap(self) -> float:
        """The part of the difference that rounding cannot explain, in standard errors."""
        excess = abs(self.ours - self.published) - 0.5 * 10**-self.decimals
        return excess / self.difference_se if excess > 0 else 0.0

    @property
    def agrees(self) -> bool:
        return self.gap <= _STANDARD_ERRORS


def table_columns(simulation: Simulation) -> list[Summary]:
    """Our summaries of the indices that the published tables hold, in their order."""
    return [simulation.indices.get(key, simulation.flipped_auc) for key in COLUMNS]


def beside_published(
    simulation: Simulation, theirs: int = DATASETS
) -> dict[str, tuple[Cell, Cell]]:
    """Each column's mean and share positive; empty unless the run has published settings.

    `theirs` is the number of data sets that the published values are taken to rest on.
    """
    design = simulation.design
    row = design.scenario.key, design.n
    settings = design.slopes, design.event_rate, design.variance
    if row not in _MEANS or settings != (SLOPES, EVENT_RATE, VARIANCE):
        return {}
    ours = simulation.scored
    both_runs = sqrt(1 / ours + 1 / theirs)
    cells = {}
    for summary, printed, percent in zip(
        table_columns(simulation), _MEANS[row].split(), _PERCENT_POSITIVE[row], strict=True
    ):
        misprinted = printed in _TEN_TIMES_TOO_LARGE
        mean = Cell(
            summary.mean,
            summary.mean_se,
            float(printed) / (10 if misprinted else 1),
            len(printed.partition(".")[2]) + misprinted,
            summary.sd * both_runs,
            misprinted,
        )
        pooled = (summary.share_positive * ours + percent / 100 * theirs) / (ours + theirs)
        spread = sqrt(pooled * (1 - pooled)) * both_runs
        share = Cell(summary.share_positive, summary.share_positive_se, percent / 100, 4, spread)
        cells[summary.index.key] = mean, share
    return cells


def study_sentence(simulation: Simulation) -> str:
    odds, idi, area = (
        percent_text(simulation.indices[key].share_positive)
        for key in ("odds_idi", "idi", "delta_auc")
    )
    flipped = percent_text(simulation.flipped_auc.share_positive)
    if flipped != area:
        area += f" ({flipped} if flipped, as published)"
    sentence = (
        f"The new model {simulation.design.scenario.summary}. Odds-IDI prefers it in {odds} of "
        f"{simulation.scored:,} data sets, IDI in {idi} and ΔAUC in {area}."
    )
    if cells := [cell for pair in beside_published(simulation).values() for cell in pair]:
        sentence += (
            f" Of the {len(cells)} published values, {sum(cell.agrees for cell in cells)} lie "
            f"within {_STANDARD_ERRORS} Monte Carlo errors of ours."
        )
    return " ".join([sentence, *simulation.cautions])
