"""psicore's functions in JAX, under jit, grad and vmap. They run as callbacks on the CPU."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from psicore.interop._operations import NO_SECOND_DERIVATIVE, Arrays, Functions, Operation


def _callback(
    function: Callable[..., Arrays], shapes: Sequence[Any], batches: bool, *arrays: Any
) -> Arrays:
    dtype = arrays[0].dtype

    def on_host(*given: Any) -> Arrays:
        results = [np.asarray(result, dtype) for result in function(*map(np.asarray, given))]
        return results if batches else list(map(np.reshape, results, shapes))

    def call(*given: Any) -> Arrays:
        layout = [jax.ShapeDtypeStruct(shape, dtype) for shape in shapes]
        return jax.pure_callback(
            on_host, layout, *given, vmap_method="broadcast_all" if batches else "sequential"
        )

    def refuse(*_: Any) -> Any:
        raise NotImplementedError(NO_SECOND_DERIVATIVE)

    opaque = jax.custom_jvp(call)
    opaque.defjvp(refuse)
    return opaque(*arrays)


def _apply(operation: Operation, *given: Any) -> Arrays:
    dtype = jnp.result_type(float, *(jnp.asarray(value) for value in given))
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"psicore needs float32 or float64, not {dtype}")
    arrays = [jnp.asarray(value, dtype) for value in given]
    for array in arrays:
        if not isinstance(array, jax.core.Tracer) and (
            elsewhere := {d.platform for d in array.devices()} - {"cpu"}
        ):
            raise ValueError(
                f"psicore runs on the CPU, but an array is on {elsewhere.pop()}; use jax.device_put"
            )
    shapes, count = [array.shape for array in arrays], len(arrays)
    shown = slice(None if operation.backward else 1)

    def evaluate(*inputs: Any) -> Arrays:
        return _callback(operation.forward, operation.shapes(*shapes), operation.batches, *inputs)

    def forward(*marked: Any) -> tuple[Arrays, Any]:
        operation.require_derivatives([each.perturbed for each in marked])
        outputs = evaluate(*(inputs := [each.value for each in marked]))
        return outputs[shown], (inputs, outputs)

    def backward(saved: Any, cotangents: Arrays) -> Arrays:
        (inputs, outputs), pull_back = saved, operation.backward
        dense = [
            jnp.zeros(G.shape, dtype) if isinstance(G, jax.custom_derivatives.SymbolicZero) else G
            for G in cotangents
        ]
        if pull_back is None:
            return tuple(dense[0] * grad for grad in outputs[1:])

        def on_host(*flat: Any) -> Arrays:
            return pull_back(flat[:count], flat[count : -len(dense)], flat[-len(dense) :])

        return tuple(_callback(on_host, shapes, operation.batches, *inputs, *outputs, *dense))

    function = jax.custom_vjp(lambda *inputs: evaluate(*inputs)[shown])
    function.defvjp(forward, backward, symbolic_zeros=True)
    return function(*arrays)


_functions = Functions(_apply, jnp.broadcast_arrays)
bayesian_gplvm = _functions.bayesian_gplvm
sparse_gp = _functions.sparse_gp
exact_gp = _functions.exact_gp
psi_statistics = _functions.psi_statistics
kernel_matrix = _functions.kernel_matrix
cholesky = _functions.cholesky
cho_solve = _functions.cho_solve
solve_triangular = _functions.solve_triangular
special = _functions.special
