"""The special functions, on numbers, inside @njit. numba finds this module by its entry point."""

from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite.binding import add_symbol
from numba import float64, types
from numba.extending import overload

from psicore import _core, special


@cache
def register() -> None:
    for name, (address, _) in _core.special_addresses.items():
        # By name rather than by address, so that cache=True works.
        add_symbol(f"psicore_{name}", address)
        function = getattr(special, name)
        overload(function)(
            _typer(
                types.ExternalFunction(f"psicore_{name}", float64(*[float64] * function.nin)),
                function.nin,
            )
        )


def _typer(external: Any, arity: int) -> Callable[..., Any]:
    def if_numbers(implementation: Any, *arguments: Any) -> Any:
        return (
            implementation
            if all(isinstance(each, types.Float | types.Integer) for each in arguments)
            else None
        )

    typers: list[Callable[..., Any]] = [
        lambda x: if_numbers(lambda x: external(x), x),
        lambda a, x: if_numbers(lambda a, x: external(a, x), a, x),
        lambda a, b, x: if_numbers(lambda a, b, x: external(a, b, x), a, b, x),
    ]
    return typers[arity - 1]


register()
