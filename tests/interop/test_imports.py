import pytest

from helpers import run_python

USES = {
    "psicore": "import psicore, helpers\n"
    "print(psicore.bounds.bayesian_gplvm(**helpers.problem(3000, 30, 4, 5))[0])",
    "torch": "import torch; A = torch.ones(300, 300); assert (A @ A == 300).all()",
    "jax": "import jax.numpy as jnp; assert jnp.ones(9).sum() == 9",
    "sklearn": "import sklearn.cluster as c; assert c.KMeans(2).fit([[0], [1]] * 300).n_iter_",
}


@pytest.mark.parametrize("first", range(len(USES)))
def test_any_library_may_come_first(first):
    """Each brings its own OpenMP or thread pool. All run twice, the second time after the rest."""
    for library in USES:
        pytest.importorskip(library)
    order = [*USES.values()][first:] + [*USES.values()][:first]
    found = run_python("-c", "\n".join(order * 2), OMP_NUM_THREADS="2")
    assert found == 2 * run_python("-c", USES["psicore"])
