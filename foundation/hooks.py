"""How an app asks a question that only an app above it can answer, while imports still point down."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Hook(Generic[P, R]):
    """Decorates a function without a body. One higher app supplies that when it is ready."""

    def __init__(self, declaration: Callable[P, R]) -> None:
        self._function = declaration
        update_wrapper(self, declaration)

    def implement(self, function: Callable[P, R]) -> Callable[P, R]:
        self._function = function
        return function

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)
