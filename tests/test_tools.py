import runpy

import pytest

from helpers import TESTS


@pytest.mark.parametrize(
    "path", sorted(TESTS.parent.glob("tools/*_coefficients.py")), ids=lambda p: p.stem
)
def test_coefficients_are_what_their_generator_writes(path, monkeypatch):
    monkeypatch.syspath_prepend(path.parent)
    tool = runpy.run_path(str(path))
    assert tool["TARGET"].read_text(encoding="utf-8") == tool["header"]()


def test_the_api_reference_is_current():
    tool = runpy.run_path(str(TESTS.parent / "tools/api_reference.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"]()
