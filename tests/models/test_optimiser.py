from itertools import islice, pairwise

import numpy as np
from scipy.optimize import rosen, rosen_der

from helpers import check_gradient, problem
from psicore._layer import Outputs
from psicore.models._latents import Gaussians, IndependentLatents
from psicore.models._mappings import Mapping, MappingParams
from psicore.models._objectives import LatentBound
from psicore.models._optimiser import MEMORY, Point, _Curvature, ascend


def test_it_climbs_out_of_a_valley_with_a_forbidden_region():
    def evaluate(x):
        return Point(x, -np.inf if x.max() > 1.05 else -rosen(x), -rosen_der(x), np.ones(6))

    points = list(islice(ascend(evaluate, evaluate(np.zeros(6))), 1000))
    assert len(points) < 200
    np.testing.assert_allclose(points[-1].x, 1, atol=1e-7)


def test_the_direction_is_that_of_dense_bfgs():
    rng, n = np.random.default_rng(0), 30
    hessian, metric = np.cov(rng.normal(size=(n, 99))), rng.uniform(1, 9, n)
    points = [Point(x, 0.0, -hessian @ x, metric) for x in rng.normal(size=(MEMORY + 4, n))]
    curvature = _Curvature(metric)
    for old, new in pairwise(points):
        curvature.learn(old, new)
    inverse = curvature.gain * np.diag(metric)
    for s in np.diff([point.x for point in points], axis=0)[-MEMORY:]:
        y = hessian @ s
        left = np.eye(n) - np.outer(s, y) / (s @ y)
        inverse = left @ inverse @ left.T + np.outer(s, s) / (s @ y)
    np.testing.assert_allclose(curvature.direction(points[-1]), inverse @ points[-1].gradient)


def test_the_gradient_of_a_composed_bound():
    views = [problem(20, M, 3, 4, seed=M, missing=0.1) for M in (5, 7)]
    mappings = [
        Mapping(Outputs(v["Y"]), MappingParams(v["kernel"], v["Z"], v["noise"])) for v in views
    ]
    bound = LatentBound(
        [IndependentLatents(Gaussians(views[0]["mean"], views[0]["var"]))], mappings
    )
    grads = {"x": bound.evaluate(bound.start).gradient}
    check_gradient(lambda x: bound.evaluate(x).value, {"x": bound.start}, grads)
