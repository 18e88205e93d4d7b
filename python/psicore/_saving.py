"""Models on disk. docs/models.md describes the format."""

import dataclasses
import json
import os
import secrets
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

FORMAT, VERSION = "psicore model", 1

# All that a file may name, beside the public kernels and models. Their fields are the format.
_PARTS = {
    "_dynamics": ["Sites", "Timeline", "Trajectories"],
    "_embedder": ["Embedder"],
    "_latents": ["Gaussians"],
    "_mappings": ["MappingParams"],
    "_posterior": ["Posterior"],
    "_stack_fit": ["State"],
    "_units": ["InputUnits", "Units"],
}
_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model, fitted or not. The file appears whole, or an older one stays as it was."""
    from psicore.models._estimator import Estimator

    if not isinstance(model, Estimator):
        raise TypeError(f"model must be one of psicore.models, not {type(model).__name__}")
    arrays: dict[str, Any] = {}
    tree = {
        "format": FORMAT,
        "version": VERSION,
        "model": _encode(model, arrays, {kind: name for name, kind in _classes().items()}),
    }
    write_arrays(path, tree=np.frombuffer(json.dumps(tree).encode(), np.uint8), **arrays)


def write_arrays(path: str | os.PathLike[str], **arrays: Any) -> None:
    """np.savez, atomically."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. No code in the file is run."""
    with open(path, "rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            tree = json.loads(arrays["tree"].tobytes())
            if tree["format"] != FORMAT:
                raise KeyError(tree["format"])
            if tree["version"] <= VERSION:
                return _decode(tree["model"], arrays, _classes())
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"{path} is not a psicore model, or is cut short or damaged"
            ) from error
    raise ValueError(
        f"{path} has format version {tree['version']}, but this psicore reads up to {VERSION}; "
        "upgrade it"
    )


def _classes() -> dict[str, Any]:
    from psicore import kernels, models

    found = {
        name: getattr(package, name) for package in (kernels, models) for name in package.__all__
    }
    found |= {
        name: getattr(import_module(f"psicore.models.{module}"), name)
        for module, names in _PARTS.items()
        for name in names
    }
    return {
        name: kind for name, kind in found.items() if isinstance(kind, type) and name != "Compiled"
    }


def _encode(value: Any, arrays: dict[str, Any], names: dict[type, str]) -> Any:
    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays, names) for item in items]

    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype == object:
            return {"objects": each(value.tolist())}
        arrays[key := f"array{len(arrays)}"] = value
        return {"array" if isinstance(value, np.ndarray) else "scalar": key}
    if kind in (list, tuple, range):
        return {"list" if kind is list else "tuple": each(value)}
    if kind is dict:
        return {"dict": dict(zip(value, each(value.values()), strict=True))}
    if kind in (np.random.Generator, np.random.RandomState):
        modern = kind is np.random.Generator
        state = value.bit_generator.state if modern else value.get_state(legacy=False)
        return {kind.__name__: each([state])}
    if kind not in names:
        raise TypeError(
            f"a {kind.__name__} cannot be saved: only psicore's own kernels and models can; use "
            "pickle"
        )
    fields = value._asdict() if hasattr(value, "_asdict") else dict(value.__getstate__())
    fields.pop("_sklearn_version", None)
    return {"class": names[kind], "fields": _encode(fields, arrays, names)}


def _decode(node: Any, arrays: Any, classes: dict[str, Any]) -> Any:
    if not isinstance(node, dict):
        return node
    if "class" in node:
        kind, fields = classes[node["class"]], _decode(node["fields"], arrays, classes)
        if issubclass(kind, tuple) or dataclasses.is_dataclass(kind):
            return kind(**fields)
        value = object.__new__(kind)
        getattr(value, "__setstate__", vars(value).update)(fields)
        return value
    ((tag, content),) = node.items()
    if tag in ("array", "scalar"):
        return arrays[content] if tag == "array" else arrays[content][()]
    if tag == "dict":
        return {key: _decode(item, arrays, classes) for key, item in content.items()}
    items = [_decode(item, arrays, classes) for item in content]
    if tag in ("Generator", "RandomState") and items[0]["bit_generator"] in _GENERATORS:
        generator = getattr(np.random, tag)(getattr(np.random, items[0]["bit_generator"])())
        if tag == "RandomState":
            generator.set_state(items[0])
        else:
            generator.bit_generator.state = items[0]
        return generator
    containers: dict[str, Any] = {
        "list": list,
        "tuple": tuple,
        "objects": lambda items: np.array(items, object),
    }
    return containers[tag](items)
