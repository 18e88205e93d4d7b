"""What the ways in cost: `OMP_NUM_THREADS=1 python benchmarks/interop.py`."""

import math
from functools import partial

import GPy
import jax
import numba
import torch
from sklearn.gaussian_process.kernels import RBF

import psicore as pc
from compare import best_seconds
from psicore.interop import gpy
from psicore.interop import jax as in_jax
from psicore.interop import torch as in_torch
from suite.gplvm import inputs

jax.config.update("jax_enable_x64", True)
kernel, *arrays = inputs(1000, 50, 10, 12)
mean, var, Y, Z = arrays
tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
with_grad = jax.jit(jax.grad(lambda xs: in_jax.bayesian_gplvm(kernel, *xs, 0.1)))
on_device = jax.device_put(arrays)
models = [GPy.models.BayesianGPLVM(Y, 10, X=mean, X_variance=var, Z=Z) for _ in range(2)]
gpy.accelerate(models[1])
profile, slope = (
    numba.cfunc("f8(f8)")(f) for f in (lambda s: math.exp(-s / 2), lambda s: -math.exp(-s / 2) / 2)
)

calls = {
    "direct bound": partial(pc.bounds.bayesian_gplvm, kernel, *arrays, 0.1),
    "torch": lambda: in_torch.bayesian_gplvm(kernel, *tensors, 0.1).backward(),
    "jax": lambda: jax.block_until_ready(with_grad(on_device)),
    "GPy": lambda: models[0]._objective_grads(models[0].optimizer_array + 1e-12),
    "GPy, accelerated": lambda: models[1]._objective_grads(models[1].optimizer_array + 1e-12),
    "compiled kernel": partial(pc.kernels.Compiled(profile, slope, 3.0), mean, mean),
    "scikit-learn's RBF": partial(RBF(3.0), mean, mean),
}
for name, seconds in best_seconds(calls, 0).items():
    print(f"{name:20}{seconds * 1e3:8.2f} ms")
