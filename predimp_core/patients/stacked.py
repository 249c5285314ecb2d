"""Imputed copies of the same patients, one below another, as SPSS, Stata and mice save them."""

from collections.abc import Sequence

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data import formulas
from predimp_core.data.table import Table
from predimp_core.errors import Caution, Remedy
from predimp_core.text.phrases import counted, quoted

_FEWEST_PATIENTS, _MOST_COPIES = 20, 201
_AT_EACH_END, _MOST_COMPARED = 6, 20


def stacked_copies(
    table: Table, free: Sequence[str], used: Sequence[str], where: str | None
) -> list[Caution]:
    """`used` are the analysed columns, the outcome first; one of the `free` may number copies."""
    for name in dict.fromkeys([*free[:_AT_EACH_END], *free[-_AT_EACH_END:]]):
        cells = table.cells[table.position(name)]
        if len(np.unique(cells.gather(slice(0, 5 * _MOST_COPIES)).codes())) > _MOST_COPIES:
            continue
        _, first, copy, sizes = np.unique(
            cells.codes(), return_index=True, return_inverse=True, return_counts=True
        )
        if not 2 <= len(sizes) <= _MOST_COPIES or np.ptp(sizes) or sizes[0] < _FEWEST_PATIENTS:
            continue
        rows = np.argsort(copy, kind="stable").reshape(len(sizes), -1)
        compared = [table.cells[table.position(each)] for each in used[:_MOST_COMPARED]]
        blank = np.array([each.blank()[rows] for each in compared])
        if not _are_copies([each.codes()[rows] for each in compared], blank):
            continue
        blanks = blank.sum(axis=(0, 2))
        original = int(blanks.argmax()) if np.ptp(blanks) else int(first.argmin())
        value = cells.gather(first[[original]]).shown()[0]
        test = f"{formulas.name(name)} == {formulas.constant(value)}"
        kept = "the original rows" if np.ptp(blanks) else "one copy"
        return [
            Caution(
                f"The file seems to hold {len(sizes)} copies of {counted(sizes[0], 'patient')}, "
                f"numbered in {quoted(name)}, as after multiple imputation. Counting each copy "
                "makes the result look far more certain than it is. Use the rows as they were "
                "before imputation: their gaps are then imputed here.",
                (
                    Remedy(
                        f"Keep {kept}, where {name} is {value}",
                        {"where": formulas.narrowed(where, test)},
                    ),
                    Remedy("They are different patients", {"confirmed": [name]}),
                ),
                withholds_verdict=True,
            )
        ]
    return []


def _are_copies(codes: list[Array], blank: Array) -> bool:
    """Each column is (copies, patients). Imputed values differ, but the recorded ones do not."""
    same = np.array([(each == each[-1]) | x for each, x in zip(codes, blank, strict=True)])
    agreement = same[:, :-1].mean(axis=(1, 2))
    by_chance = [((np.unique(x, return_counts=True)[1] / x.size) ** 2).sum() for x in codes]
    return bool(
        agreement[0] > 0.8 and agreement.min() > 0.4 and (agreement - by_chance).max() > 0.6
    )
