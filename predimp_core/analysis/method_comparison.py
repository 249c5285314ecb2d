"""Would another fitting method change the answer?"""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from predimp_core.analysis.prediction import fitted_model
from predimp_core.analysis.variants import Variant
from predimp_core.comparison.compare import compare
from predimp_core.comparison.result import Result
from predimp_core.models.methods import METHODS, Method
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import listed

_IN_WORDS = {
    "improved": "improved",
    "worse": "worse",
    "informative": "informative but uncertain",
    "no_evidence": "no evidence",
}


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
                names = by_verdict.setdefault(_IN_WORDS[variant.verdict], [])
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
        run = partial(_under, method, result, report, executor)
        variants.append(Variant.attempt(method.key, method.label, run))
        report(1)
    return MethodComparison(tuple(variants))


def _under(method: Method, result: Result, progress: Progress, executor: Executor | None) -> Result:
    settings, study = result.settings, result.study
    if method is settings.fitting_method:
        return result
    return compare(
        study.fitted.table,
        settings=settings.changed(**settings.fitting_method.changes_for(method)),
        validation=study.second_file,
        progress=progress,
        executor=executor,
    )
