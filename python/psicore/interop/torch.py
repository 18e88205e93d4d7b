"""psicore's functions on CPU tensors, with autograd. Tensors are shared with NumPy, not copied."""

from functools import reduce
from typing import Any

import numpy as np
import torch

from psicore.interop._operations import NO_SECOND_DERIVATIVE, Arrays, Functions, Operation


class _Forward(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, operation: Operation, *inputs: Any) -> Any:
        outputs = _tensors(operation.forward(*_arrays(inputs)), inputs[0])
        ctx.operation, ctx.count = operation, len(inputs)
        ctx.save_for_backward(*inputs, *outputs)
        ctx.set_materialize_grads(operation.backward is not None)
        return outputs

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> Any:
        ctx.operation.require_derivatives(ctx.needs_input_grad[1:])
        if cotangents[0] is None:
            return (None,) * (1 + ctx.count)
        return None, *_Backward.apply(ctx.operation, ctx.count, *ctx.saved_tensors, *cotangents)


class _Backward(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, operation: Operation, count: int, *tensors: Any) -> Any:
        middle = (count + len(tensors)) // 2
        inputs, outputs, cotangents = tensors[:count], tensors[count:middle], tensors[middle:]
        if operation.backward is None:
            return tuple(cotangents[0] * grad for grad in outputs[1:])
        grads = _tensors(
            operation.backward(_arrays(inputs), _arrays(outputs), _arrays(cotangents)), inputs[0]
        )
        return tuple(grad.reshape(at.shape) for grad, at in zip(grads, inputs, strict=True))

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> Any:
        raise NotImplementedError(NO_SECOND_DERIVATIVE)


def _arrays(tensors: Arrays) -> list[Any]:
    return [tensor.numpy(force=True) for tensor in tensors]


def _tensors(arrays: Arrays, like: Any) -> tuple[Any, ...]:
    return tuple(torch.from_numpy(np.asarray(array)).to(like.dtype) for array in arrays)


def _promoted(values: Arrays) -> list[Any]:
    given = [value for value in values if isinstance(value, torch.Tensor)]
    if elsewhere := [tensor.device for tensor in given if tensor.device.type != "cpu"]:
        raise ValueError(
            f"psicore runs on the CPU, but a tensor is on {elsewhere[0]}; move it with .cpu()"
        )
    dtype = reduce(torch.promote_types, [tensor.dtype for tensor in given] or [torch.float64])
    if dtype.is_complex:
        raise ValueError(f"psicore needs real numbers, not {dtype}")
    return [
        torch.as_tensor(value, dtype=dtype if dtype == torch.float32 else torch.float64)
        for value in values
    ]


_functions = Functions(
    lambda operation, *inputs: _Forward.apply(operation, *_promoted(inputs)),
    lambda *inputs: torch.broadcast_tensors(*_promoted(inputs)),
)
bayesian_gplvm = _functions.bayesian_gplvm
sparse_gp = _functions.sparse_gp
exact_gp = _functions.exact_gp
psi_statistics = _functions.psi_statistics
kernel_matrix = _functions.kernel_matrix
cholesky = _functions.cholesky
cho_solve = _functions.cho_solve
solve_triangular = _functions.solve_triangular
special = _functions.special
