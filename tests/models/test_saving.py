"""`python tests/models/test_saving.py` writes the files that pin a new format version."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import psicore as pc
from psicore import _saving, models
from psicore import kernels as k

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::psicore.models.NoSignalWarning"
)
SAVED = Path(__file__).parents[1] / "reference/saved"
Y = pd.DataFrame(np.sin(np.linspace(0, 3, 12)[:, None] * [1, 2, 3]), columns=list("abc"))
SHORT = {"n_inducing": 4, "max_iter": 8}
EXAMPLES = {
    "gp": lambda: models.GPRegressor(
        k.RBF([1, 2, 3]) * k.Periodic(fixed="period"), hyperprior={"noise": (0.1, 1)}, max_iter=3
    ),
    "sparse": lambda: models.SparseGPRegressor(random_state=np.random.RandomState(0), **SHORT),
    "deep_regressor": lambda: models.DeepGPRegressor((2, 1), random_state=0, **SHORT),
    "gplvm": lambda: models.GPLVM(random_state=np.random.default_rng(0), **SHORT),
    "bayesian": lambda: models.BayesianGPLVM(
        kernel=k.Cubature(k.Matern52(), order=3), dynamics=k.Matern32(3), random_state=0, **SHORT
    ),
    "mrd": lambda: models.MRD(random_state=0, **SHORT),
    "deep": lambda: models.DeepGP((2, 1), random_state=0, **SHORT),
}


def fit(model):
    return model.fit([Y, Y**2] if isinstance(model, models.MRD) else Y, Y["a"] ** 2)


def outputs(model):
    if hasattr(model, "inverse_transform"):
        return np.array(
            model.inverse_transform(model.embedding_, model.embedding_var_, return_std=True)
        )
    return np.array(model.predict(Y, return_std=True))


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_round_trip_keeps_everything(name, tmp_path):
    model = fit(EXAMPLES[name]())
    pc.save(model, tmp_path / "model")
    loaded = pc.load(tmp_path / "model")
    assert type(loaded) is type(model)
    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_array_equal(outputs(loaded), outputs(model))
    loaded, model = (fit(each.set_params(warm_start=True)) for each in (loaded, model))
    np.testing.assert_array_equal(outputs(loaded), outputs(model))


@pytest.mark.parametrize("version", range(1, _saving.VERSION + 1))
@pytest.mark.parametrize("name", EXAMPLES)
def test_files_of_every_version_open(name, version):
    model = pc.load(SAVED / f"{version}/{name}.psicore")
    np.testing.assert_allclose(
        outputs(model), np.load(SAVED / f"{version}/{name}.npy"), rtol=1e-6, atol=1e-8
    )
    assert vars(model).keys() == vars(fit(EXAMPLES[name]())).keys()


def test_bad_files_and_foreign_kernels(tmp_path, monkeypatch):
    class Mine(k.RBF):
        pass

    pc.save(models.GPRegressor(), path := tmp_path / "model")
    whole = path.read_bytes()
    with pytest.raises(TypeError, match="a Mine cannot be saved"):
        pc.save(models.GPRegressor(Mine()), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole]
    with monkeypatch.context() as patch:
        patch.setattr(_saving, "VERSION", 0)
        with pytest.raises(ValueError, match="upgrade"):
            pc.load(path)
    np.savez(foreign := tmp_path / "other.npz", x=1)
    for content in (whole[:-40], b"", b"hello", foreign.read_bytes()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a psicore model"):
            pc.load(path)


if __name__ == "__main__":
    (folder := SAVED / str(_saving.VERSION)).mkdir(parents=True)
    for name, make in EXAMPLES.items():
        pc.save(model := fit(make()), folder / f"{name}.psicore")
        np.save(folder / f"{name}.npy", outputs(model))
