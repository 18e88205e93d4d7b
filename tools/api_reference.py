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

Each public name, with the first paragraph of its docstring; `help` has the rest. A class lists the
methods that it does not share with one above it. `tools/api_reference.py` writes this page.
"""


def entry(name: str, value: Any, indent: str = "") -> str:
    doc = inspect.cleandoc(value.__doc__ or "")
    if isinstance(value, np.ufunc):  # NumPy puts a signature of its own first
        text = doc.split("\n\n")[1].strip()
        call, text = text.split(": ", 1) if text.startswith(name) else (f"{name}(x)", text)
        return f"- `{call}`: {text}"
    function = value.__init__ if inspect.isclass(value) else inspect.unwrap(value)
    parameters = (
        inspect.signature(function).parameters.values() if inspect.isfunction(function) else ()
    )
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    text = re.sub(r"\s+", " ", doc.split("\n\n")[0])
    return f"{indent}- `{name}{inspect.Signature(plain)}`" + f": {text}" * bool(text)


def section(module: Any) -> Iterator[str]:
    seen = set()
    members = [(name, getattr(module, name)) for name in module.__all__]
    for name, value in sorted(members, key=lambda pair: len(getattr(pair[1], "__mro__", ()))):
        if callable(value):
            yield entry(name, value)
        for method, function in (
            inspect.getmembers(value, inspect.isroutine) if inspect.isclass(value) else ()
        ):
            own = inspect.unwrap(getattr(function, "__func__", function))
            key = method, own.__doc__
            if (
                method[0] != "_"
                and getattr(own, "__module__", "").startswith("psicore")
                and key not in seen
            ):
                seen.add(key)
                yield entry(method, function, "  ")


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
