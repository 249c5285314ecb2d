"""Would another fitting method change the answer?"""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from predimp_core.analysis.alternatives import fitted_by
from predimp_core.analysis.prediction import fitted_model
from predimp_core.analysis.robustness import rerun
from predimp_core.analysis.variants import Variant
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import VERDICT_LABELS
from predimp_core.models.methods import METHODS
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import listed


@dataclass(frozen=True)
class MethodComparison:
    """The same patients, models and resamples under each method, named by its key."""

    variants: tuple[Variant, ...]

    @property
    def agree(self) -> bool | None:
        """Whether the verdicts are the same; None if fewer than two methods gave one."""
        verdicts = [variant.verdict for variant in self.variants if variant.verdict]
        return len(set(verdicts)) == 1 if len(verdicts) > 1 else None

    @property
    def sentence(self) -> str:
        by_verdict: dict[str, list[str]] = {}
        for variant in self.variants:
            if variant.verdict:
                names = by_verdict.setdefault(VERDICT_LABELS[variant.verdict].lower(), [])
                names.append(METHODS[variant.name].name)
        found = "; ".join(f'"{words}" under {listed(names)}' for words, names in by_verdict.items())
        text = {
            None: "There are too few verdicts to compare.",
            True: f"The fitting method does not change the verdict: it is {found}.",
            False: f"The verdict depends on the fitting method: {found}.",
        }[self.agree]
        failed = [METHODS[variant.name].name for variant in self.variants if variant.problem]
        return text + (f" There is no fit by {listed(failed, last='or')}." if failed else "")

    def to_frame(self) -> pd.DataFrame:
        rows = [variant.row() for variant in self.variants]
        return pd.DataFrame(rows, index=[variant.name for variant in self.variants])

    def to_dict(self) -> dict[str, Any]:
        rows = [variant.row() for variant in self.variants]
        return json_values({"agree": self.agree, "sentence": self.sentence, "methods": rows})


def compare_methods(
    result: Result, *, progress: Progress | None = None, executor: Executor | None = None
) -> MethodComparison:
    """Repeat a comparison by ML, Firth, FLIC and FLAC, or those that suit its kind of outcome.

    The result's own method is always among them. The plainest come first.
    """
    fitted_model(result, "new", "A comparison of fitting methods")
    methods = [method for method in result.outcome.methods() if method.routine]
    methods.sort(key=lambda method: (bool(method.options), not method.any_likelihood))
    if (own := result.settings.fitting_method) not in methods:
        methods.insert(0, own)
    variants = []
    for done, method in enumerate(methods):
        report = stage(progress, done / len(methods), (done + 1) / len(methods))
        if method is own:
            variant = Variant.attempt(method.key, method.label, lambda: result)
        else:
            variant = rerun(result, fitted_by(method, result), progress=report, executor=executor)
        variants.append(replace(variant, name=method.key, label=method.label))
        report(1)
    return MethodComparison(tuple(variants))
