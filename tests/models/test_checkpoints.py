import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from psicore import models
from psicore.kernels import RBF
from psicore.models import _checkpoint, _training

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SHORT = {"n_inducing": 5, "max_iter": 12, "random_state": 0}


def interrupted(model, *data, **given):
    """The fit is stopped once its last climb is on disk."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_checkpoint.shutil, "rmtree", lambda folder: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            model.fit(*data, **given)


@pytest.mark.parametrize(
    "model",
    [
        models.GPRegressor(n_restarts=1, max_iter=12, random_state=0),
        models.SparseGPRegressor(n_restarts=1, **SHORT),
        models.DeepGPRegressor(**SHORT),
        models.BayesianGPLVM(dynamics=RBF(), **SHORT),
        models.DeepGP((3, 2), **SHORT),
    ],
    ids=lambda model: type(model).__name__,
)
def test_finished_climbs_are_not_repeated(model, curved, tmp_path, monkeypatch):
    data = curved[:40], curved[:40, 0] ** 2
    wanted = model.fit(*data).bound_history_
    interrupted(model, *data, checkpoint=tmp_path)
    steps, climbed = _training._steps, []
    monkeypatch.setattr(_training, "_steps", lambda *args: climbed.append(1) or steps(*args))
    assert_array_equal(model.fit(*data, checkpoint=tmp_path).bound_history_, wanted)
    assert len(climbed) == isinstance(model, models.DeepGPRegressor)  # its shallow start


def test_another_fit_leaves_a_checkpoint_alone(curved, tmp_path):
    interrupted(model := models.BayesianGPLVM(**SHORT), curved, checkpoint=tmp_path)
    kept = list(tmp_path.rglob("*"))
    for Y, change in [
        (curved**2, {}),
        (curved, {"random_state": 1}),
        (curved, {"n_components": 3}),
    ]:
        other = models.BayesianGPLVM(**SHORT | change)
        assert other.fit(Y, checkpoint=tmp_path).bound_ == other.fit(Y).bound_
    assert list(tmp_path.rglob("*")) == kept
    with pytest.raises(ValueError, match="checkpoint must be the path of a folder"):
        model.fit(curved, checkpoint=True)


def test_a_killed_process_resumes(curved, tmp_path):
    np.save(tmp_path / "Y.npy", curved)
    script = (
        "import numpy, psicore.models as m; m._checkpoint.Climb.is_due = lambda self: True;"
        "m.BayesianGPLVM(5, max_iter=10**6, tol=0).fit(numpy.load('Y.npy'), checkpoint='.')"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as process:
        while process.poll() is None and not list(tmp_path.glob("*/climb0.npz")):
            time.sleep(0.05)
        process.kill()
    with np.load(next(tmp_path.glob("*/climb0.npz"))) as file:
        before = file["history"]
    model = models.BayesianGPLVM(5, max_iter=len(before) + 20).fit(curved, checkpoint=tmp_path)
    assert_array_equal(model.bound_history_[: len(before)], before)
    assert model.bound_ > before[-1]
