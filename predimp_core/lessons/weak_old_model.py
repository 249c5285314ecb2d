"""A marker computed from the old covariates wins on every proper score, if the old model is stiff.

Risk rises with creatinine, then levels off. The old model takes creatinine as a straight line, and
the marker, eGFR, is a formula of age and creatinine that happens to supply the missing curve.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from predimp_core.arrays import Array
from predimp_core.comparison.compare import compare
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.result import Result
from predimp_core.design.matrix import plain_columns
from predimp_core.figures.chart import Chart
from predimp_core.figures.estimates import interval_points
from predimp_core.figures.marks import Axis, Line, Panel
from predimp_core.figures.theme import FAKE, MODEL_COLOURS, MODEL_LABELS, NEUTRAL
from predimp_core.lessons.figure_parts import SOUND, lesson_chart
from predimp_core.lessons.sweep import gain_text
from predimp_core.resampling.tasks import Progress, stage

STRAIGHT, BENDING = "Straight lines", "May bend"
RESAMPLES = 200
_SCORES = ("odds_idi", "log_loss", "brier")
_AGE = 65.0
_FORMS: dict[str, dict[str, Any]] = {
    STRAIGHT: {},
    BENDING: {"log": ["Creatinine"], "splines": {"Age": 3, "Creatinine": 5}},
}


def egfr(age: Array, creatinine: Array) -> Array:
    """The CKD-EPI equation of 2021, for men, with creatinine in mg/dL."""
    relative = creatinine / 0.9
    return 142 * relative ** np.where(relative < 1, -0.302, -1.2) * 0.9938**age


def true_risk(age: Array, creatinine: Array) -> Array:
    """It levels off: a creatinine of 4 is little worse than one of 3."""
    return expit(logit(0.25) + 0.04 * (age - _AGE) + 1.8 * np.tanh(2 * np.log(creatinine / 1.1)))


def _covariates(age: Array, creatinine: Array) -> dict[str, Array]:
    return {"Age": age, "Creatinine": creatinine, "eGFR": egfr(age, creatinine)}


@dataclass(frozen=True)
class WeakOldModel:
    """The same patients and the same marker, by the form of the old model."""

    results: dict[str, Result]

    @classmethod
    def run(cls, patients: int, seed: int, progress: Progress | None = None) -> "WeakOldModel":
        rng = np.random.default_rng(seed)
        age, creatinine = rng.normal(_AGE, 11, patients), rng.lognormal(0.1, 0.55, patients)
        creatinine = creatinine.clip(0.4, 4)
        frame = pd.DataFrame(_covariates(age, creatinine))
        names = list(frame)
        frame["Event"] = rng.random(patients) < true_risk(age, creatinine)
        shared: dict[str, Any] = {"old": names[:2], "new": names, "shape": "linear"}
        shared |= {"resamples": RESAMPLES, "confirmed": names}
        stages = stage(progress, 0, 0.4), stage(progress, 0.4, 1)
        return cls(
            {
                name: compare(frame, "Event", progress=report, **shared, **forms)
                for (name, forms), report in zip(_FORMS.items(), stages, strict=True)
            }
        )

    def sentence(self, form: str) -> str:
        result = self.results[form]
        opening = "With straight lines" if form == STRAIGHT else "Once the old model may bend"
        return (
            f"eGFR is computed from age and creatinine, so it holds nothing new. {opening}, its "
            f"log-loss gain is {gain_text(result.indices['log_loss'].estimate)}, and the verdict "
            f"is: {result.conclusion.headline}"
        )

    def gains_chart(self, form: str) -> Chart:
        """The stiff old model's gains stay in sight, to compare with."""
        shown, panels = list(dict.fromkeys([STRAIGHT, form])), []
        for key in _SCORES:
            gains: list[Value] = [self.results[name].indices[key] for name in shown]
            gains = [x if np.isfinite(x.estimate) else Value(x.apparent, x.apparent) for x in gains]
            blank = Value(np.nan)
            series = [
                interval_points([*[blank] * row, gain], colour=(FAKE, SOUND)[row])
                for row, gain in enumerate(gains)
            ]
            title = self.results[form].indices[key].index.label
            rows = Axis(rows=list(_FORMS))
            panels.append(Panel(Axis("Gain from eGFR"), rows, series, title, verticals=[0]))
        caption = (
            f"None of these scores can be gamed. Corrected for optimism with {RESAMPLES} "
            "resamples, with 95% intervals; an unstable gain is drawn at its apparent value."
        )
        return lesson_chart("The gain from a marker with nothing new", caption, panels)

    def curves_chart(self, form: str) -> Chart:
        creatinine = np.linspace(0.5, 3, 120)
        age, result = np.full(len(creatinine), _AGE), self.results[form]
        columns = plain_columns(_covariates(age, creatinine))
        lines = [Line(creatinine, true_risk(age, creatinine), "The truth", NEUTRAL, dash="dash")]
        for role, model in result.models.items():
            risk = expit(model.linear_predictor(model.design.encode(columns))[0])
            lines.append(Line(creatinine, risk, MODEL_LABELS[role], MODEL_COLOURS[role]))
        panel = Panel(Axis("Creatinine (mg/dL)"), Axis("Risk", (0, 1), percent=True), lines)
        caption = f"For a man of {_AGE:.0f}. The new model adds eGFR to age and creatinine."
        return lesson_chart("Risk against creatinine", caption, [panel])
