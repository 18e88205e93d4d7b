"""Writes docs/api.md from the signatures and docstrings."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import psicore as pc

PAGE = Path(__file__).parents[1] / "docs/api.md"
GUIDES = {
    "models": "models.md",
    "kernels": "kernels.md",
    "bounds": "bound.md",
    "psi": "bound.md",
    "linalg": "linalg.md",
    "stats": "stats.md",
    "special": "special.md",
    "plot": "models.md#plots",
}
INTRODUCTION = """# API reference

Each public name, with the first paragraph of its docstring; `help` has the rest.
`tools/api_reference.py` writes this page.
"""


def entry(name: str, value: Any, indent: str = "") -> str:
    doc = inspect.cleandoc(value.__doc__ or "")
    if isinstance(value, np.ufunc):  # NumPy puts a signature of its own first
        text = doc.split("\n\n")[1].strip()
        call, text = text.split(": ", 1) if text.startswith(name) else (f"{name}(x)", text)
        return f"- `{call}`: {text}"
    function = (
        value.__init__
        if inspect.isclass(value)
        else inspect.unwrap(getattr(value, "__func__", value))
    )
    parameters = (
        inspect.signature(function).parameters.values() if inspect.isfunction(function) else ()
    )
    plain = [
        each.replace(annotation=each.empty)
        for each in parameters
        if each.name not in ("self", "cls")
    ]
    text = re.sub(r"\s+", " ", doc.split("\n\n")[0])
    return f"{indent}- `{name}{inspect.Signature(plain)}`" + f": {text}" * bool(text)


def methods(kind: Any) -> Iterator[tuple[str, Any]]:
    """Those that psicore defines."""
    for name, method in inspect.getmembers(kind, inspect.isroutine):
        if name[0] != "_" and getattr(inspect.unwrap(method), "__module__", "").startswith(
            "psicore"
        ):
            yield name, method


def section(module: Any) -> Iterator[str]:
    seen = set()
    members = [(name, getattr(module, name)) for name in module.__all__]
    for name, value in sorted(members, key=lambda pair: len(getattr(pair[1], "__mro__", ()))):
        if not callable(value):
            continue
        yield entry(name, value)
        lines = (
            {own: entry(own, method, "  ") for own, method in methods(value)}
            if inspect.isclass(value)
            else {}
        )
        yield from (line for line in lines.values() if line not in seen)
        if repeated := [f"`{own}`" for own, line in lines.items() if line in seen]:
            yield f"  - as above: {', '.join(repeated)}"
        seen.update(lines.values())


def page() -> str:
    lines = [INTRODUCTION, *section(pc)]
    for name, guide in GUIDES.items():
        lines += [
            f"\n## psicore.{name}\n\nSee [the guide]({guide}).\n",
            *section(getattr(pc, name)),
        ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
