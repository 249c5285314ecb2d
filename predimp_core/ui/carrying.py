"""Carry a visitor's choices over to another file: keep what fits, and say what did not."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, get_origin

from predimp_core.comparison.settings import Settings
from predimp_core.data.formulas import all_of, columns_in, conditions
from predimp_core.data.options import Names
from predimp_core.data.table import Table
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.text.phrases import named
from predimp_core.ui.choices import Choices

_NAMING = {name for part in Names for name in Settings.marked(part)}
_JOINING = ("join_rows", "join_order")


def carried_over(choices: Choices, table: Table) -> tuple[Choices, str]:
    """The choices that fit the table, and a sentence on the others if there are any."""
    values, derived = dict(choices.values), _derivable(choices.get("derive", {}), table)

    def fits(column: str) -> bool:
        return column in derived or bool(table.matches(column))

    filters = conditions(values.get("where"))
    expressions = [*values.get("derive", {}).values(), *filters]
    wanted = [name for expression in expressions for name in columns_in(expression)]
    wanted += [values[name] for name in _JOINING if name in values]
    wanted += Settings.columns_in(values, *Names)
    lacking = [name for name in dict.fromkeys(wanted) if not fits(name)]
    if not lacking:
        return choices, ""
    opening = f"{table.name} has no column {named(lacking, 4, 'or')}, so"
    if values.get("outcome") in lacking:
        if 2 * sum(map(fits, choices.columns)) < len(choices.columns):
            fresh = Choices().read_as(choices.reading)
            return fresh, f"{opening} your choices start afresh."
        values = {k: v for k, v in values.items() if k not in OutcomeOptions.model_fields}
    for name in _NAMING & values.keys():
        values[name] = _fitting(name, values[name], fits)
    values |= {name: None for name in _JOINING if values.get(name) in lacking}
    values["derive"] = derived or None
    values["where"] = all_of([each for each in filters if all(map(fits, columns_in(each)))])
    kept = replace(choices, values={k: v for k, v in values.items() if v is not None})
    them = "them" if len(lacking) > 1 else "it"
    return kept, f"{opening} your choices about {them} were set aside. The others were kept."


def _derivable(derive: dict[str, str], table: Table) -> dict[str, str]:
    kept = {
        name: expression
        for name, expression in derive.items()
        if all(each in derive or table.matches(each) for each in columns_in(expression))
    }
    return kept if kept == derive else _derivable(kept, table)


def _fitting(name: str, value: Any, fits: Callable[[str], bool]) -> Any:
    """A setting without its entries for absent columns; None if it stands or falls as a whole."""

    def whole(part: Any) -> bool:
        return all(map(fits, Settings.columns_in({name: part}, *Names)))

    if isinstance(value, Mapping):
        return {column: each for column, each in value.items() if whole({column: each})}
    if get_origin(Settings.model_fields[name].annotation) is tuple:
        return [each for each in value if whole([each])]
    return value if whole(value) else None
