"""Signs that a file was not sampled as the settings say. Only the user can tell, so each asks."""

from collections.abc import Iterator
from math import prod

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.timing_checks import from_the_first_visit, visit_time_of
from predimp_core.data.names import names_a_centre, names_a_count
from predimp_core.data.options import Names
from predimp_core.data.table import Table
from predimp_core.errors import Caution, Remedy
from predimp_core.patients.duplicates import equal_rows
from predimp_core.patients.identifiers import Identifier, identifiers
from predimp_core.patients.sampled_rows import identities
from predimp_core.patients.spread_rows import join_remedy
from predimp_core.patients.stacked import stacked_copies
from predimp_core.patients.survey_weights import sampling_weights
from predimp_core.text.phrases import counted, in_rows, named, quoted

_MOST_CELL_ROWS, _MOST_CELL_COLUMNS, _MOST_LEVELS = 500, 12, 10
_MOST_MARKERS, _MOST_WEIGHTS = 20, 3
_GOES_WITH_MARKER, _GOES_WITH_OUTCOME = 0.01, 0.2
_FEW_CLUSTERS = 30


def sampling_cautions(dataset: Dataset, settings: Settings) -> Iterator[Caution]:
    table = dataset.table
    roles = settings.columns(Names.ESSENTIAL, Names.COVARIATES)
    roles += filter(None, [settings.patient, settings.matched, settings.weights, settings.count])
    analysed = {table.position(name) for name in roles}
    free = [name for at, name in enumerate(table.names) if at not in analysed]
    if settings.count is None:
        yield from _counts(table, free)
    if not (settings.count or settings.patient or settings.matched):
        yield from stacked_copies(table, free, roles, settings.where) or _repeats(
            dataset, settings, analysed
        )
    if not (settings.centre or settings.matched or settings.ready_made):
        yield from _centres(dataset, settings, free)
    if not (settings.weighted or settings.matched):
        yield from _weights(table, free)
    yield from _limits(dataset, settings)


def _repeats(dataset: Dataset, settings: Settings, analysed: set[int]) -> Iterator[Caution]:
    order = np.argsort(dataset.patients.positions)
    table, patients = dataset.table, dataset.patients
    positions, rows = patients.positions[order], patients.row_numbers[order]
    found = list(identifiers(table, positions, analysed))
    if repeating := [each for each in found if each.repeated.any()]:
        visit = visit_time_of(dataset, settings, repeating[0].name)
        yield _about_repeats(repeating[0], rows, dataset.outcome.observed[order], visit)
    elif not found:
        yield from equal_rows(table, positions)


def _about_repeats(
    identifier: Identifier, rows: Array, observed: Array, visit: str | None
) -> Caution:
    """`visit` is the column that times the rows, if they are visits that share one outcome."""
    name, cells, repeated = identifier
    example = cells.take(np.flatnonzero(repeated)[:1]).shown()[0]
    remedies = [
        join_remedy(name),
        Remedy("Keep every row, and allow for the repeats", {"patient": name}),
        Remedy("They are different patients", {"confirmed": [name]}),
    ]
    if visit:
        remedies[:2] = [from_the_first_visit(name, visit)]
    group = pd.factorize(cells.codes())[0]
    with_one_case = (np.bincount(group, observed) == 1) & (np.bincount(group) > 1)
    if with_one_case.mean() > 0.8:
        remedies.insert(0, Remedy("They are matched sets", {"matched": name}))
    return Caution(
        f"{counted(int(repeated.sum()), 'row has', 'rows have')} a duplicate {quoted(name)}, such "
        f"as {quoted(example)} ({in_rows(rows[repeated])}). Counting a patient twice makes the "
        "result look more certain than it is. Say what the repeats mean.",
        tuple(remedies),
        withholds_verdict=True,
    )


def _counts(table: Table, free: list[str]) -> Iterator[Caution]:
    """A table of frequencies: the other columns are coarse, and no two rows agree in them all."""
    size = len(table.row_numbers)
    if len(table.names) > _MOST_CELL_COLUMNS:
        return
    for name in free:
        if size > _MOST_CELL_ROWS and not names_a_count(name):
            continue
        at, values = table.position(name), _numbers(table, name)
        if not ((values >= 0) & (values % 1 == 0)).all() or values.max() < 2:
            continue
        others = pd.DataFrame(
            {k: table.cells[k].codes() for k in range(len(table.names)) if k != at}
        )
        levels = others.nunique().tolist()
        serial = (np.diff(np.sort(values)) == 1).all()
        if serial or others.duplicated().any():
            continue
        is_a_grid = max(levels) <= _MOST_LEVELS and 4 * size >= 3 * prod(levels)
        if is_a_grid or (names_a_count(name) and max(levels) <= size / 2):
            yield Caution(
                f"Each row seems to stand for several patients, with their number in "
                f"{quoted(name)}: {values.sum():,.0f} in all. So far, each of the "
                f"{counted(size, 'row')} counts as one patient.",
                (
                    Remedy(f"{name} counts patients", {"count": name}),
                    Remedy("Each row is one patient", {"confirmed": [name]}),
                ),
                withholds_verdict=True,
            )
            return


def _weights(table: Table, free: list[str]) -> Iterator[Caution]:
    for name in sampling_weights(table, free)[:_MOST_WEIGHTS]:
        yield Caution(
            f"{quoted(name)} seems to hold sampling weights. Without them, risks and gains "
            "are those of the sample, which may be far from the population's.",
            (
                Remedy(f"Weight by {name}", {"weights": name}),
                Remedy("Do not weight", {"confirmed": [name]}),
            ),
            withholds_verdict=True,
        )


def _numbers(table: Table, name: str) -> Array:
    """NaN for any cell that is not a plain number."""
    texts = pd.Series(table.cells[table.position(name)].shown())
    return pd.to_numeric(texts, errors="coerce").to_numpy(float)


def _centres(dataset: Dataset, settings: Settings, free: list[str]) -> Iterator[Caution]:
    patients = dataset.patients
    markers = [name for name in settings.new if name not in settings.old][:_MOST_MARKERS]
    for name in filter(names_a_centre, free):
        centre = identities(dataset.table, name, patients.positions)
        if not 1 <= centre.max() < len(patients) / 3:
            continue
        if _differs(dataset.outcome.observed, centre, True) >= _GOES_WITH_OUTCOME:
            continue
        columns = (patients.columns[marker] for marker in markers)
        differing = [
            column.name
            for column in columns
            for known in [~column.missing]
            if _differs(column.values[known], centre[known], bool(column.levels)) * len(markers)
            < _GOES_WITH_MARKER
        ]
        if differing:
            yield Caution(
                f"{quoted(name)} seems to name centres, and they differ both in "
                f"{named(differing, 3)} and in the outcome. A marker can then seem to predict only "
                "because it tells the centres apart, as when their laboratories read differently.",
                (
                    Remedy("Give each centre its own baseline", {"centre": name}),
                    Remedy("These are not centres", {"confirmed": [name]}),
                ),
                withholds_verdict=True,
            )


def _differs(values: Array, group: Array, categories: bool) -> float:
    """The p of Pearson's test for categories, and else of Kruskal and Wallis's."""
    group = np.unique(group, return_inverse=True)[1]
    sizes = np.bincount(group)
    if categories:
        counts = pd.crosstab(group, values).to_numpy()
        expected = np.outer(sizes, counts.sum(axis=0)) / len(values)
        chisq, df = ((counts - expected) ** 2 / expected).sum(), counts.shape[1] - 1
    else:
        ranks = pd.Series(values).rank().to_numpy() - (len(values) + 1) / 2
        chisq, df = (np.bincount(group, ranks) ** 2 / sizes).sum() / (ranks.var() or 1), 1
    return float(chdtrc(df * (len(sizes) - 1), chisq))


def _limits(dataset: Dataset, settings: Settings) -> Iterator[Caution]:
    if settings.case_control and not settings.has_risks:
        yield Caution(
            "These are case-control data with no prevalence, so risks, calibration and clinical "
            "use are not shown. Odds ratios, the test and the AUC hold for the population. The "
            "other gains, and so the verdict, are those where cases are as common as in this "
            "sample. Give the population's event rate as the prevalence to get the rest."
        )
    patients = dataset.outcome.sampling.units(len(dataset.outcome))
    if settings.patient and patients < _FEW_CLUSTERS:
        yield Caution(
            f"The rows come from only {counted(patients, 'patient')}. With fewer "
            f"than {_FEW_CLUSTERS}, intervals and tests are rough."
        )
