"""What the controls hold. A hidden control keeps its value, but has no say in the analysis."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

from predimp_core.comparison.settings import Settings, with_remedy
from predimp_core.data.options import ColumnOptions, Names, Needs, ReadOptions, ValidationOptions
from predimp_core.design.options import TermOptions
from predimp_core.errors import PredimpError, Remedy
from predimp_core.models.methods import Method
from predimp_core.outcomes.kinds import DEFAULT_KIND, KINDS, kind_chosen_by
from predimp_core.outcomes.matched import Matched
from predimp_core.outcomes.outcome import Outcome

SAMPLED = {
    "cohort": (),
    "case_control": ("case_control", "prevalence"),
    "matched": ("matched",),
    "weights": ("weights",),
}
"""The ways in which patients are chosen, each with the settings that belong to it."""

_NEEDED = {"matched": "the column that names the matched sets", "weights": "the column of weights"}


@dataclass
class Choices:
    """`values` are settings as plain JSON values; the other fields decide which of them apply.

    `source` is where the models come from: "columns", the best of some "candidates", a published
    "score", or ready-made "risks".
    `sampled` is a key of `SAMPLED`. `validation` is "internal", "rows" or "file".
    """

    values: dict[str, Any] = field(default_factory=dict)
    kind: str = DEFAULT_KIND.kind
    source: str = "columns"
    sampled: str = "cohort"
    validation: str = "internal"

    @classmethod
    def of(cls, settings: Settings) -> Self:
        validation = "rows" if settings.validation_rows else "internal"
        if settings.validation_sheet:
            validation = "file"
        source = "risks" if settings.ready_made else "score" if settings.score else "columns"
        if settings.candidates and not settings.score:
            source = "candidates"
        sampled = _sampled_as(given := settings.given()) or "cohort"
        return cls(given, settings.outcome_type.kind, source, sampled, validation)

    def get(self, name: str, default: Any = None) -> Any:
        return self.values.get(name, default)

    def set(self, name: str, value: Any) -> None:
        """None restores the default."""
        self.values = {key: each for key, each in self.values.items() if key != name}
        if value is not None:
            self.values[name] = value

    def set_entry(self, name: str, column: str, value: Any) -> None:
        """One column's entry in a setting that maps columns to values. None removes it."""
        entries = dict(self.get(name, {})) | {column: value}
        if value is None:
            del entries[column]
        self.set(name, entries)

    def set_member(self, name: str, member: Any, present: bool) -> None:
        others = [each for each in self.get(name, []) if each != member]
        self.set(name, [*others, member] if present else others)

    def set_categorical(self, column: str, wanted: bool, reference: str | None = None) -> None:
        self.set_entry("categorical", column, None)
        if wanted:
            self.set("categorical", self.get("categorical") | {column: reference})
            self.set_member("numeric", column, False)

    def pick_best_of(self, settings: Settings) -> None:
        """Take over a ranking's search, with all that it settled about the patients and forms."""
        taken = self.of(settings)
        self.values, self.source = taken.values, taken.source

    def apply(self, remedy: Remedy) -> None:
        merged = with_remedy(self.values, remedy.changes)
        self.values = {name: value for name, value in merged.items() if value is not None}
        if kind := kind_chosen_by(remedy.changes):
            self.kind = kind.kind
        self.sampled = _sampled_as(remedy.changes) or self.sampled
        if "old_risk" in remedy.changes and not self.get("old_risk"):
            self.source = "columns"
            self.values |= {name: list(remedy.changes[name]) for name in ("old", "new")}

    @property
    def outcome_type(self) -> type[Outcome]:
        return KINDS[self.kind]

    def offers(self, need: Needs) -> bool:
        return need in self.outcome_type.offers

    @property
    def ready_made(self) -> bool:
        return self.source == "risks" and self.offers(Needs.EVENT)

    @property
    def published_score(self) -> bool:
        return self.source == "score" and self.offers(Needs.EVENT)

    @property
    def learners(self) -> dict[str, str]:
        """By the role of each model that machine learning fits."""
        shown = self.shown()
        return {role: key for role in ("old", "new") if (key := shown.get(f"{role}_learner"))}

    @property
    def picks_best(self) -> bool:
        """A published score takes candidates too, if saved settings or a ranking gave it some."""
        return self.source == "candidates" or (
            self.published_score and bool(self.get("candidates"))
        )

    @property
    def second_file(self) -> bool:
        return self.validation == "file" and not self.ready_made

    @property
    def methods(self) -> Sequence[Method]:
        return (Matched if self.sampled == "matched" else self.outcome_type).methods()

    @property
    def method(self) -> Method:
        suitable = self.methods
        return next((each for each in suitable if each.key == self.get("method")), suitable[0])

    def model(self, role: str) -> list[str]:
        """Those of the "old" or the "new" model, or of the "candidates", that have a say."""
        resting = self._resting()
        return [name for name in self.get(role, []) if name not in resting]

    def set_model(self, role: str, names: Sequence[str]) -> None:
        if self.published_score:
            self.set("old", [name for name in self.get("old", []) if name not in names])
        resting = self._resting()
        self.set(role, [*(name for name in self.get(role, []) if name in resting), *names])

    def _resting(self) -> frozenset[str]:
        """The outcome is no covariate, and a published score stands in for the old model's."""
        replaced = self.get("old", []) if self.published_score else []
        return frozenset([self.get("outcome"), *replaced])

    def _with_models(self) -> dict[str, Any]:
        added, idle = ("candidates", "new") if self.picks_best else ("new", "candidates")
        models = {role: self.model(role) for role in ("old", added) if self.get(role)}
        return {name: value for name, value in self.values.items() if name != idle} | models

    @property
    def covariates(self) -> list[str]:
        return Settings.columns_in(self._with_models(), Names.COVARIATES)

    @property
    def columns(self) -> list[str]:
        """Those that the analysis itself is built from."""
        return Settings.columns_in(self.values, Names.ESSENTIAL, Names.COVARIATES, Names.GROUPS)

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(**self._among(ReadOptions.model_fields))

    def read_as(self, reading: ReadOptions) -> Self:
        """A copy that reads its file in this way."""
        others = {k: v for k, v in self.values.items() if k not in ReadOptions.model_fields}
        return replace(self, values=deepcopy(others) | reading.model_dump(exclude_defaults=True))

    @property
    def cells(self) -> ColumnOptions:
        return ColumnOptions(**self._among(ColumnOptions.model_fields))

    def shown(self) -> dict[str, Any]:
        """The values that have a say."""
        hidden = self._hidden()
        return {name: value for name, value in self._with_models().items() if name not in hidden}

    def settings(self) -> Settings:
        self._require_the_basics()
        values = self.shown() | dict(self.outcome_type.switches)
        used = {*self.covariates, *([values["old_risk"]] if self.published_score else [])}
        if self.sampled == "case_control":
            values["case_control"] = True
        if "known_later" in values:
            values["known_later"] = _only_of(used, values["known_later"])
        for name in values.keys() & TermOptions.marked(Names.DESCRIBED):
            values[name] = _only_of(used, values[name])
        if "risk_scale" in values:
            risks = {values["old_risk"], values.get("new_risk", "")}
            values["risk_scale"] = _only_of(risks, values["risk_scale"])
        return Settings.of(values)

    def _among(self, names: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name in names}

    def _hidden(self) -> frozenset[str]:
        hidden = set(
            Settings.inapplicable(self.outcome_type, None if self.ready_made else self.method)
        )
        if self.published_score:
            hidden = hidden - {"old_risk", "risk_scale"} | {"old"}
        hidden |= {x for key, names in SAMPLED.items() if key != self.sampled for x in names}
        if self.sampled == "matched" or (
            self.sampled == "case_control" and not self.get("prevalence")
        ):
            hidden |= {"thresholds", "cutoffs"}
        if self.method.key != self.get("method"):
            hidden.add("method")
        if self.validation != "rows":
            hidden.add("validation_rows")
        if self.validation != "file":
            hidden.update(ValidationOptions.model_fields)
        return frozenset(hidden)

    def _require_the_basics(self) -> None:
        needed = {"outcome": "the column that holds the outcome", **self.outcome_type.required}
        if self.ready_made:
            needed["old_risk"] = "the column of old risks"
            needed["new_risk"] = "the column of new risks"
        if self.published_score:
            needed["old_risk"] = "the column that holds the published score"
        if self.picks_best and not self.model("candidates"):
            raise PredimpError("Choose the candidate markers.")
        if self.sampled in _NEEDED:
            needed[self.sampled] = _NEEDED[self.sampled]
        for name, what in needed.items():
            if self.get(name) is None:
                raise PredimpError(f"Choose {what}.")
        marked = self.get("validation_rows", [None])
        if self.validation == "rows" and not self.ready_made and None in marked:
            raise PredimpError("Choose the column and the value that mark validation patients.")


def _sampled_as(values: Mapping[str, Any]) -> str | None:
    return next((key for key, names in SAMPLED.items() if any(map(values.get, names))), None)


def _only_of(used: set[str], setting: Any) -> Any:
    """A setting of terms, without its entries for covariates that have left the models."""
    if isinstance(setting, Mapping):
        return {name: value for name, value in setting.items() if name in used}
    return [each for each in setting if used.issuperset([each] if isinstance(each, str) else each)]
