"""What stops an analysis, what only qualifies it, and how the user can settle either."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Remedy:
    """A change of settings that settles a finding: a button on the page, a flag in the command.

    `changes` maps setting names to values. Lists and mappings add to what is already set.
    """

    label: str
    changes: Mapping[str, Any]


class Histogram(NamedTuple):
    title: str
    counts: tuple[int, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Caution:
    """A finding that the reader of a result must know. `text` is plain text, never markup.

    `picture` is its evidence, where that can be drawn.
    """

    text: str
    remedies: tuple[Remedy, ...] = ()
    withholds_verdict: bool = False
    picture: Histogram | None = None


class PredimpError(Exception):
    """Stops an analysis. The plain-text message names the column, value, row and remedy."""

    def __init__(self, message: str, remedies: Sequence[Remedy] = ()) -> None:
        super().__init__(message)
        self.remedies = tuple(remedies)


class SeparationError(PredimpError):
    """The maximum likelihood estimate does not exist."""
