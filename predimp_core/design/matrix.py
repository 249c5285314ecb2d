"""The design matrix of one model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from predimp_core import limits
from predimp_core.data.column import Column
from predimp_core.design.collinearity import first_dependency
from predimp_core.design.options import TermOptions
from predimp_core.design.terms import INTERCEPT, Coding, Form, Term, code_covariate, product
from predimp_core.errors import PredimpError, Remedy
from predimp_core.groups import Groups
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, named, number_text, quoted

Pairs = tuple[tuple[str, str], ...]
_PENALISED = [Remedy(f"Use {method}", {"method": method}) for method in ("ridge", "lasso")]
_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Design:
    """`matrix` has a row for each patient and a column for each term, in the data's own units.

    With `centres`, the column of each patient's, the first terms are their `baselines`: the
    intercept, and a 0/1 term for each other centre.

    One with `candidates` is not fitted as it is: it stands for the models that hold one of them.
    """

    matrix: np.ndarray
    terms: tuple[Term, ...]
    codings: Mapping[str, Coding]
    interactions: Pairs
    centres: Column | None = None
    candidates: tuple[str, ...] = ()

    @property
    def baselines(self) -> int:
        return 1 if self.centres is None else len(self.centres.levels)

    @property
    def covariates(self) -> tuple[str, ...]:
        return tuple(self.codings)

    @property
    def own(self) -> list[int]:
        """The positions of the terms other than the centres' baselines."""
        return [0, *range(self.baselines, len(self.terms))]

    @property
    def slopes(self) -> int:
        """How many terms there are, apart from the intercept and the centres' baselines."""
        widths = sorted(map(len, self.candidate_terms().values()))
        return len(self.terms) - self.baselines - sum(widths[:-1])

    def candidate_terms(self) -> dict[str, list[int]]:
        """The positions of each candidate's terms, its interactions included."""
        found: dict[str, list[int]] = {name: [] for name in self.candidates}
        for at, term in enumerate(self.terms if found else ()):
            for name in found.keys() & term.columns:
                found[name].append(at)
        return found

    def with_only(self, *chosen: Coding) -> dict[str, Coding]:
        """Its codings with these in place of their own, and without any other candidate."""
        rivals = set(self.candidates)
        kept = {name: coding for name, coding in self.codings.items() if name not in rivals}
        return kept | {coding.name: coding for coding in chosen}

    def each_model(self, columns: Mapping[str, Column]) -> Iterator["Design"]:
        """The designs that it stands for."""
        if not self.candidates:
            yield self
        for name in self.candidates:
            yield self.recoded(self.with_only(self.codings[name]), columns)

    def recoded(
        self, codings: Mapping[str, Coding], columns: Mapping[str, Column], check_rank: bool = True
    ) -> "Design":
        """The one model that has these of its covariates, in these codings."""
        pairs = tuple(pair for pair in self.interactions if set(pair) <= codings.keys())
        design = _design(len(self.matrix), codings, columns, pairs, check_rank)
        return replace(design, centres=self.centres)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(note for coding in self.codings.values() for note in coding.notes)

    def encode(self, columns: Mapping[str, Column]) -> np.ndarray:
        """The matrix for other patients, with the same levels, knots and shifts."""
        for name in self.codings:
            if name not in columns or columns[name].missing.any():
                raise PredimpError(f"The model needs a value of {quoted(name)} for each patient.")
        size = max((len(column.values) for column in columns.values()), default=1)
        blocks = {name: coding.encode(columns[name]) for name, coding in self.codings.items()}
        return _assemble(size, blocks, self.interactions)

    def only(self, names: Sequence[str]) -> "Design":
        """The intercept and these covariates, without interactions."""
        kept = [x.kind != "interaction" and set(x.columns) <= set(names) for x in self.terms]
        return replace(
            self,
            terms=tuple(compress(self.terms, kept)),
            matrix=self.matrix[:, kept],
            codings={name: self.codings[name] for name in names},
            interactions=(),
        )

    def for_patients(self, columns: Mapping[str, Column]) -> "Design":
        centres = self.centres and columns[self.centres.name]
        return replace(self, matrix=self.encode(columns), centres=centres)


def plain_columns(values: Mapping[str, float | str | Iterable]) -> dict[str, Column]:
    """Columns for `Design.encode` from numbers and labels. A single value serves every row."""
    arrays = np.broadcast_arrays(*(np.atleast_1d(np.asarray(each)) for each in values.values()))
    return {name: Column.of(name, array) for name, array in zip(values, arrays, strict=True)}


def build_design(
    patients: Patients,
    covariates: Sequence[str],
    options: TermOptions,
    interactions: Sequence[tuple[str, str]] = (),
    *,
    forms: Mapping[str, Form] | None = None,
    allow_wide: bool = False,
) -> Design:
    """`forms` are those of the numbers that the options leave open; straight lines by default.

    `allow_wide` is for ridge and lasso, which exist with collinear or very many terms.
    """
    columns = {name: patients.columns[name] for name in covariates}
    for column in columns.values():
        _check_covariate(column, patients)
    pairs = _distinct_pairs(interactions, columns)
    codings = {
        name: code_covariate(column, options, (forms or {}).get(name))
        for name, column in columns.items()
    }
    _check_size(codings, pairs, len(patients), allow_wide)
    return _design(len(patients), codings, columns, pairs, check_rank=not allow_wide)


def _design(
    size: int,
    codings: Mapping[str, Coding],
    columns: Mapping[str, Column],
    pairs: Pairs,
    check_rank: bool,
) -> Design:
    terms = [INTERCEPT, *(term for coding in codings.values() for term in coding.terms)]
    for first, second in pairs:
        terms += [product(a, b) for a in codings[first].terms for b in codings[second].terms]
    blocks = {name: coding.encode(columns[name]) for name, coding in codings.items()}
    matrix = _assemble(size, blocks, pairs)
    if check_rank and len(terms) > 2:
        _check_rank(_centred(size, blocks, pairs) if pairs else matrix, terms)
    return Design(matrix, _uniquely_named(terms), codings, pairs)


def with_centres(design: Design, column: Column) -> Design:
    """With a baseline for each centre, as a 0/1 term for all but the first, after the intercept."""
    coding = code_covariate(column, TermOptions())
    coding = replace(coding, terms=tuple(replace(term, kind="centre") for term in coding.terms))
    cells, unit = len(coding.terms) * len(column.values), "values (patients times centres)"
    limits.check_limit("The model", cells, limits.MAX_DESIGN_CELLS, unit, "Group the centres.")
    blocks = {"baselines": coding.encode(column), "slopes": list(design.matrix.T[1:])}
    return Design(
        _assemble(len(column.values), blocks, ()),
        (INTERCEPT, *coding.terms, *design.terms[1:]),
        {column.name: coding, **design.codings},
        design.interactions,
        column,
        design.candidates,
    )


def check_varies_within(design: Design, groups: Groups, name: str) -> None:
    """Where the groups of column `name` have baselines, only what differs within them counts."""
    if not design.slopes:
        return
    terms = design.matrix[:, 1:]
    within = terms - groups.spread(groups.mean(terms.T)).T
    constant = within.std(axis=0) < 1e-7 * terms.std(axis=0)
    if found := first_dependency(within * ~constant):
        raise PredimpError(
            f"{quoted(design.terms[1 + found[0]].name)} adds nothing once patients are compared "
            f"within the same {quoted(name)}, which allows for it already. Remove it from the "
            "models."
        )


def _assemble(size: int, blocks: Mapping[str, list[np.ndarray]], pairs: Pairs) -> np.ndarray:
    factors: list[tuple[np.ndarray | float, np.ndarray | float]] = [(1.0, 1.0)]
    factors += [(values, 1.0) for block in blocks.values() for values in block]
    factors += [(a, b) for first, second in pairs for a in blocks[first] for b in blocks[second]]
    matrix = np.empty((size, len(factors)), order="F")
    for position, (a, b) in enumerate(factors):
        np.multiply(a, b, out=matrix[:, position])
    return matrix


def _centred(size: int, blocks: Mapping[str, list[np.ndarray]], pairs: Pairs) -> np.ndarray:
    """The same column space, but a large offset no longer makes a product mimic its factor."""
    centred = {
        name: [values if values.dtype == bool else values - values.mean() for values in block]
        for name, block in blocks.items()
    }
    return _assemble(size, centred, pairs)


def _check_covariate(column: Column, patients: Patients) -> None:
    name, size = quoted(column.name), len(patients)
    if column.name == patients.outcome:
        raise PredimpError(f"{name} is the outcome, so it cannot also be a covariate. Remove it.")
    if column.kind == "date":
        raise PredimpError(
            f"Column {name} holds dates, such as {quoted(column.levels[0])}. A date cannot be a "
            "covariate: remove it, or turn it into a number such as age or calendar year."
        )
    low, high = column.values.min(), column.values.max()
    if high - low <= _ROUNDING * abs(high):
        value = column.levels[0] if column.levels else number_text(low)
        after = " who are not left out" if any(each.count for each in patients.exclusions) else ""
        raise PredimpError(
            f"Column {name} has the same value, {quoted(value)}, for all "
            f"{counted(size, 'patient')}{after}, so it cannot predict anything. Remove it."
        )
    if max(-low, high) > 1e100 or high - low < 1e-100:
        raise PredimpError(
            f"Column {name} runs from {low:g} to {high:g}, too extreme to calculate with. "
            "Check its values, or change its unit."
        )
    if len(column.levels) > max(size // 2, 5):
        raise PredimpError(
            f"Column {name} has {len(column.levels):,} different values among "
            f"{counted(size, 'patient')} ({named(column.levels, 3)}), like an identifier or free "
            "text. Remove it, or group its values into a few categories."
        )


def _distinct_pairs(
    interactions: Sequence[tuple[str, str]], columns: Mapping[str, Column]
) -> Pairs:
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for first, second in interactions:
        if first == second:
            raise PredimpError(
                f"{quoted(first)} cannot interact with itself. For a curve, use a spline."
            )
        if absent := [name for name in (first, second) if name not in columns]:
            raise PredimpError(
                f"The interaction of {named([first, second])} needs {named(absent)} among the "
                "model's covariates."
            )
        pairs.setdefault(frozenset((first, second)), (first, second))
    return tuple(pairs.values())


def _check_size(codings: Mapping[str, Coding], pairs: Pairs, size: int, allow_wide: bool) -> None:
    widths = {name: len(coding.terms) for name, coding in codings.items()}
    terms = sum(widths.values()) + sum(widths[first] * widths[second] for first, second in pairs)
    advice = "Use fewer covariates"
    if widths and widths[widest := max(widths, key=lambda name: widths[name])] > 20:
        advice = f"Group the {widths[widest] + 1:,} categories of {quoted(widest)}"
    limits.check_limit("The model", terms, limits.MAX_PENALISED_TERMS, "terms", f"{advice}.")
    unit = "values (patients times terms)"
    limits.check_limit("The model", terms * size, limits.MAX_DESIGN_CELLS, unit, f"{advice}.")
    if allow_wide:
        return
    advice += ", or choose the ridge or lasso method."
    if terms + 1 >= size:
        raise PredimpError(
            f"The model has {terms + 1:,} coefficients but only {counted(size, 'patient')}, too "
            f"few for this method. {advice}",
            _PENALISED,
        )
    if terms > limits.MAX_TERMS:
        raise PredimpError(
            f"The model has {terms:,} terms; the limit for this method is {limits.MAX_TERMS}. "
            f"{advice}",
            _PENALISED,
        )


def _check_rank(matrix: np.ndarray, terms: list[Term]) -> None:
    dependency = first_dependency(matrix[:, 1:])
    if dependency is None:
        return
    term, sources = terms[dependency[0] + 1], [terms[i + 1] for i in dependency[1]]
    others = [name for each in sources for name in each.columns if name not in term.columns]
    if term.kind == "interaction":
        raise PredimpError(
            f"The interaction of {named(term.columns)} cannot be estimated: its term "
            f"{quoted(term.name)} adds nothing to the others (it is collinear), usually because "
            "no patient has some combination of values. Remove it, or merge categories."
        )
    if not others:
        raise PredimpError(
            f"Column {named(term.columns)} has too few different values for its spline. "
            "Use fewer knots, or a straight line."
        )
    raise PredimpError(
        f"{quoted(term.name)} can be calculated exactly from {named(list(dict.fromkeys(others)))} "
        "(they are collinear), so their effects cannot be told apart. Remove one of them."
    )


def _uniquely_named(terms: list[Term]) -> tuple[Term, ...]:
    by_name: dict[str, Term] = {}
    for term in terms:
        name, copy = term.name, 1
        while name in by_name:
            copy += 1
            name = f"{term.name} ({copy})"
        by_name[name] = term if copy == 1 else replace(term, name=name)
    return tuple(by_name.values())
