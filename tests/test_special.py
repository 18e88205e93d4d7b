import itertools
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.special
import xarray as xr
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import psicore as pc
from helpers import ARRAY_KINDS, TESTS
from suite.special_inputs import TABULATED, arguments, errors

pytestmark = pytest.mark.every_isa
special = pc.special
every_function = pytest.mark.parametrize("name", special.__all__)
CASES = [
    c for c in json.loads((TESTS / "reference/cases.json").read_text()) if "." not in c["function"]
]


def wild_arguments(name, size):
    """Points of the domain, from the smallest doubles to the largest."""
    rng = np.random.default_rng(0)

    def either(*exponents):
        return 10 ** np.choose(
            rng.integers(2, size=size), [rng.uniform(*e, size) for e in exponents]
        )

    args = [either((-320, 308), (-6, 6)) for _ in range(getattr(special, name).nin)]
    if "betainc" in name or name in ("gammaincinv", "gammainccinv"):
        p = either((-320, 0), (-3, 0))
        args[-1] = np.where(rng.random(size) < 0.3, 1 - p, p)
    elif name.startswith("multi"):
        args = [args[0] + 3, rng.integers(1, 6, size)]
    elif name == "polygamma":
        args[0] = np.floor(either((0, 1), (0, 9)))
    elif name == "log_binom":
        args[1] = args[0] * rng.random(size)
    return args


@pytest.mark.parametrize("name", TABULATED)
def test_exact_values(name):
    ulps = errors(name, getattr(special, name))
    assert ulps[int(0.99 * len(ulps))] <= (16 if name == "multidigamma" else 4)
    assert ulps[-1] <= (32 if name == "multidigamma" else 10)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["function"])
def test_cases_that_other_libraries_miss(case):
    found = getattr(special, case["function"])(*map(float, case["args"]))
    assert_allclose(found, float(case["expected"]), rtol=4e-15)


@pytest.mark.parametrize(
    "name",
    [
        "gamma",
        "gammaln",
        "gammasgn",
        "digamma",
        "beta",
        "betaln",
        "gammainc",
        "gammaincc",
        "betainc",
        "betaincc",
    ],
)
@pytest.mark.skipif(np.lib.NumpyVersion(scipy.__version__) < "1.17.0", reason="it had other limits")
def test_poles_and_limits_are_scipys(name):
    ours, theirs = getattr(special, name), getattr(scipy.special, name)
    grid = [-3, -2.5, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, 3.5, inf] + [-inf, nan] * (ours.nin == 1)
    args = np.array(list(itertools.product(grid, repeat=ours.nin))).T
    assert_allclose(ours(*args), theirs(*args), rtol=1e-13, atol=1e-16)


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("betaincinv", (3, 5, 1e-200), (1e-200 / 35) ** (1 / 3)),
        ("betaincinv", (3, 5, [0, 1, -0.1, 1.1]), [0, 1, nan, nan]),
        ("betainccinv", ([3, 3, 0], 5, [0, 1, 0.5]), [1, 0, nan]),
        ("gammaincinv", ([2, 2, 2, -1], [0, 1, 2, 0.5]), [0, inf, nan, nan]),
        ("gammainccinv", (2, [0, 1]), [inf, 0]),
        ("log_gammainc", (2, [0, inf, -1]), [-inf, 0, nan]),
        ("log_betaincc", (2, 3, [0, 1, 2]), [0, -inf, nan]),
        ("log_poch", (2.0, 1e-200), (1 - np.euler_gamma) * 1e-200),
        ("log_poch", ([-3, 5, -2], [2, 0, 5]), [math.log(6), 0, -inf]),
        ("log_binom", (5, [0, 5, 2, 6, -1]), [0, 0, math.log(10), -inf, -inf]),
        ("polygamma", ([-1, 1.5, 2, 3], [1, 1, -2, 0]), [nan, nan, -inf, inf]),
        ("multigammaln", ([1, 3, 3], [3, 0, 1.5]), [nan, nan, nan]),
        ("digammainv", ([-inf, inf],), [0, inf]),
        ("beta", (-3, 1.7e308), inf),
    ],
)
def test_ends_of_the_domain(name, args, expected):
    assert_allclose(getattr(special, name)(*args), expected, rtol=1e-14)


def test_small_factorials_are_exact():
    assert special.gamma(np.arange(1, 24)).tolist() == [math.factorial(n) for n in range(23)]


@every_function
def test_nan_comes_out_where_it_goes_in_and_nowhere_else(name):
    function, args = getattr(special, name), wild_arguments(name, 5000)
    assert not np.isnan(function(*args)).any()
    for k in range(function.nin):
        assert np.isnan(function(*args[:k], nan, *args[k + 1 :])).all()


@every_function
def test_bits_do_not_depend_on_place_neighbours_or_threads(name):
    function, rng = getattr(special, name), np.random.default_rng(1)
    args = np.hstack([wild_arguments(name, 15_000), np.broadcast_arrays(*arguments(15_000)[name])])
    args *= rng.choice([1, -1], args.shape, p=[0.95, 0.05])
    order, whole = rng.permutation(args.shape[1]), function(*args)
    with threadpool_limits(1):
        assert_array_equal(function(*args[:, order]), whole[order])
    assert_array_equal([function(*args[:, i]) for i in order[:200]], whole[order[:200]])


@pytest.mark.parametrize("shape", [1e-200, 1e-5, 0.3, 1, 7, 16, 40, 1e3, 1e9, 1e200])
def test_distribution_functions_and_their_inverses_are_monotone(shape):
    def rises(values):
        return (np.diff(values) >= -8 * np.spacing(abs(values[1:]))).all()

    p = np.unique(np.r_[np.linspace(0, 1, 3000), np.logspace(-300, 0, 1000)])
    for family, shapes in [("gammainc", (shape,))] + [
        ("betainc", (shape, b)) for b in (0.01, 3, 50, 1e7)
    ]:
        x = getattr(special, family + "inv")(*shapes, p)
        assert rises(x[:-1]) if min(shapes) > 0.1 else (x[1:] >= x[:-1] * (1 - 1e-9)).all()
        lower, upper = (getattr(special, family + end)(*shapes, np.sort(x)) for end in ("", "c"))
        assert rises(lower)
        assert rises(-upper)
        assert_allclose(lower + upper, 1, rtol=1e-15)


@every_function
def test_single_precision_is_the_double_rounded(name):
    function, args = getattr(special, name), [np.float32(a) for a in arguments(100)[name]]
    with np.errstate(over="ignore"):
        expected = function(*map(np.float64, args)).astype(np.float32)
    assert_array_equal(function(*args), expected, strict=True)


@pytest.mark.parametrize("kind", ARRAY_KINDS)
def test_any_kind_of_array(kind):
    a = np.arange(1.0, 13).reshape(3, 4)
    assert_allclose(special.betaln(ARRAY_KINDS[kind](a), np.float64(2)), -np.log(a * (a + 1)))


def test_they_are_ufuncs():
    x, out = np.array([1.0, 3.0, 5.0]), np.zeros((2, 3))
    special.log_poch(x, [[1], [2]], out=out, where=x > 2)
    assert_allclose(out, np.log([[1, 3, 5], [1, 12, 30]]))
    assert special.gamma(x, out=x).tolist() == [1, 2, 24]
    assert_allclose(special.beta.accumulate([2.0, 1, 1, 1] * 5)[:4], [2, 0.5, 2, 0.5])
    assert_allclose(special.beta.reduce([2.0, 1, 1, 1]), 0.5)
    assert special.gamma.types == ["f->f", "d->d"]
    assert pickle.loads(pickle.dumps(special.gammaln)) is special.gammaln
    assert special.gamma(pd.Series([4], index=["a"])).to_dict() == {"a": 6}
    assert special.beta(xr.DataArray([1], dims="a"), xr.DataArray([2], dims="b")).dims == ("a", "b")
    with np.errstate(all="raise"):
        assert special.gamma([0, 200, -200.5]).tolist() == [inf, inf, 0]
    with pytest.raises(TypeError, match="gamma"):
        special.gamma(1j)
