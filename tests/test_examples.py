"""The examples and the manual's snippets run."""

import re
import runpy

import pytest

from helpers import TESTS

ROOT = TESTS.parent


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_example(path, tmp_path, monkeypatch, capsys):
    if path.stem == "encoder":
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [path.name])
    runpy.run_path(str(path))
    assert re.search(r"\d", printed := capsys.readouterr().out)
    assert not re.search(r"\bnan\b", printed)
    assert all(picture.stat().st_size > 10_000 for picture in tmp_path.iterdir())


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.stem
)
def test_page(path, tmp_path, monkeypatch):
    text = path.read_text(encoding="utf-8")
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (path.parent / link).exists()
    if path.stem == "embedding":
        for library in ("GPy", "jax", "numba", "torch", "psicore.interop.numba"):
            pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {"__name__": "page"})
