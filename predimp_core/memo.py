"""Compute once for each owner. Python 3.11's cached_property would serialise threads."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class Memo(dict[Hashable, Any]):
    """What has been computed for one owner. It is left behind when the owner goes to a worker."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()


class Owner(Protocol):
    @property
    def memo(self) -> Memo: ...


def remembered(function: Function) -> Function:
    """Keep each value in the `memo` of the first argument, by the other arguments.

    A value that refers to its owner would keep both alive until the garbage collector runs.
    """

    @wraps(function)
    def wrapper(owner: Owner, *arguments: Hashable) -> Any:
        memo, key = owner.memo, (function, arguments)
        if key not in memo:
            memo[key] = function(owner, *arguments)
        return memo[key]

    return cast(Function, wrapper)
