"""How to compute an operator on CPU tensors, where its CPU kernel is missing or takes less than its CUDA kernel."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import torch

from warpwise import native
from warpwise.torch_stack import rules
from warpwise.torch_stack.tensors import map_tensors, tensors_in

Kernel = Callable[..., Any]
NARROW = (torch.float16, torch.bfloat16)
LONG_SUM = 1024  # Up to this many terms, the CPU sums a softmax in floats about as well as a GPU does.
CPU_KEYS = ("CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional", "CompositeImplicitAutograd")


def widened(wide_type: Any, kernel: Kernel, *args: Any, **kwargs: Any) -> Any:
    """Computes in this type what is given in a narrower one, and rounds the results once."""
    narrower = NARROW if wide_type == torch.float32 else (*NARROW, torch.float32)
    narrow = [tensor for tensor in tensors_in((args, kwargs)) if tensor.dtype in narrower]
    if not narrow:
        return kernel(*args, **kwargs)
    wide = {id(tensor): tensor.to(wide_type) for tensor in narrow}
    given = {id(wide[id(tensor)]): tensor for tensor in narrow}
    args, kwargs = map_tensors(lambda tensor: wide.get(id(tensor), tensor), (args, kwargs))

    def narrowed(result: Any) -> Any:
        if (argument := given.get(id(result))) is not None:
            return filled(argument, result)
        return result.to(narrow[0].dtype) if result.dtype == wide_type else result

    return map_tensors(narrowed, kernel(*args, **kwargs))


in_float = functools.partial(widened, torch.float32)
in_double = functools.partial(widened, torch.float64)


def in_float_if_needed(kernel: Kernel, *args: Any, **kwargs: Any) -> Any:
    try:
        return kernel(*args, **kwargs)
    except RuntimeError as error:
        if not any(f"not implemented for '{name}'" in str(error) for name in ("Half", "BFloat16")):
            raise
    return in_float(kernel, *args, **kwargs)


def summing_along(tensor: Any, dimension: int) -> Kernel:
    return in_double if tensor.dim() > 0 and tensor.shape[dimension] > LONG_SUM else in_float


def softmax(kernel: Kernel, scores: Any, dimension: int, to_float: bool, **out: Any) -> Any:
    return summing_along(scores, dimension)(kernel, scores.float() if to_float else scores, dimension, False, **out)


def softmax_backward(kernel: Kernel, gradient: Any, result: Any, dimension: int, dtype: Any, **out: Any) -> Any:
    def backward(gradient: Any, result: Any) -> Any:
        return kernel(gradient, result, dimension, gradient.dtype)

    return filled(
        out.get("grad_input", out.get("out")), summing_along(result, dimension)(backward, gradient, result).to(dtype)
    )


def reduction(kernel: Kernel, *args: Any, **kwargs: Any) -> Any:
    """A GPU sums in a tree of floats. The CPU adds these up in a row, and so comes as close only in doubles."""
    names_type = any(isinstance(value, torch.dtype) for value in (*args, *kwargs.values()))
    return (in_float_if_needed if names_type else in_double)(kernel, *args, **kwargs)


def reduction_of_each(kernel: Kernel, tensors: Any, *args: Any, **kwargs: Any) -> Any:
    """They may differ in type, and each result has that of its own tensor."""
    return [reduction(kernel, [tensor], *args, **kwargs)[0] for tensor in tensors]


def index_put(kernel: Kernel, target: Any, indices: Any, values: Any, accumulate: bool = False, *rest: Any) -> Any:
    return (in_float if accumulate else in_float_if_needed)(kernel, target, indices, values, accumulate, *rest)


def layer_norm(kernel: Kernel, source: Any, *rest: Any) -> Any:
    """The mean and the deviation stay in float."""
    result, *statistics = kernel(*map_tensors(lambda t: t.float() if t.dtype in NARROW else t, (source, *rest)))
    return result.to(source.dtype), *statistics


def filled(out: Any, result: Any) -> Any:
    if out is None:
        return result
    return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)


def product_of_type(kernel: Kernel, *args: Any, out: Any = None, **kwargs: Any) -> Any:
    *factors, dtype = args
    return filled(out, kernel(*(factor.float() for factor in factors), **kwargs).to(dtype))


def histogram(_kernel: Kernel, values: Any, *args: Any, out: Any = None) -> Any:
    """A GPU takes integers too."""
    wide = values.double() if not values.is_floating_point() else values
    return filled(out, torch.histc(wide, *args).to(values.dtype))


def scaled_product(kernel: Kernel, a: Any, b: Any, scale_a: Any, scale_b: Any, *rest: Any, **out: Any) -> Any:
    """A GPU also takes a scale for each row of `a` and each column of `b`."""
    if scale_a.numel() == scale_b.numel() == 1 or (scale_a.shape, scale_b.shape) != ((len(a), 1), (1, b.shape[1])):
        return kernel(a, b, scale_a, scale_b, *rest, **out)
    bias, _, dtype, *_ = (*rest, None, None, None)
    result = biased((a.float() @ b.float()) * scale_a * scale_b, bias).to(dtype or a.dtype)
    return filled(out.get("out"), result)


ADAPTED: dict[str, Kernel] = {
    **dict.fromkeys(("_softmax", "_log_softmax"), softmax),
    **dict.fromkeys(("_softmax_backward_data", "_log_softmax_backward_data"), softmax_backward),
    **dict.fromkeys(rules.WIDENED, in_float),
    **dict.fromkeys(rules.REDUCTIONS, reduction),
    "_foreach_norm": reduction_of_each,
    "_index_put_impl_": index_put,
    "native_layer_norm": layer_norm,
    "histc": histogram,
    "_scaled_mm": scaled_product,
}


def cpu_kernel(name: str, overload: Any) -> Kernel:
    if name in rules.PRODUCTS and overload._overloadname in ("dtype", "dtype_out"):
        return functools.partial(product_of_type, overload.overloadpacket.default)
    kernel = overload
    if not any(torch._C._dispatch_has_kernel_for_dispatch_key(overload.name(), key) for key in CPU_KEYS):
        kernel = importlib.import_module("torch._decomp").decomposition_table.get(overload)
    if kernel is None:
        native.refuse(
            f"PyTorch's operator {overload.name()} is not supported",
            "it exists only as machine code for GPUs; express it through other operators",
        )
    return functools.partial(ADAPTED.get(name, in_float_if_needed), kernel)


# The rest take tensors on the device, and are made of other operators, so autograd can follow them.


def attention(
    query: Any, key: Any, value: Any, mask: Any = None, dropout: float = 0.0, causal: bool = False, **options: Any
) -> Any:
    if mask is not None and mask.dtype == torch.bool:
        mask = torch.zeros_like(mask, dtype=query.dtype).masked_fill(~mask, float("-inf"))
    return torch.ops.aten._scaled_dot_product_attention_math(query, key, value, mask, dropout, causal, **options)[0]


def biased(gates: Any, bias: Any) -> Any:
    return gates if bias is None else gates + bias


def lstm_cell(from_input: Any, from_hidden: Any, cell: Any, input_bias: Any = None, hidden_bias: Any = None) -> Any:
    gates = biased(from_input, input_bias) + biased(from_hidden, hidden_bias)
    admit, forget, candidate, output = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return output.sigmoid() * cell.tanh(), cell, gates


def gru_cell(from_input: Any, from_hidden: Any, hidden: Any, input_bias: Any = None, hidden_bias: Any = None) -> Any:
    inputs, hiddens = biased(from_input, input_bias).chunk(3, 1), biased(from_hidden, hidden_bias).chunk(3, 1)
    reset, update = (inputs[0] + hiddens[0]).sigmoid(), (inputs[1] + hiddens[1]).sigmoid()
    candidate = (inputs[2] + reset * hiddens[2]).tanh()
    return candidate + update * (hidden - candidate), update


def copy_each(targets: Any, sources: Any, non_blocking: bool = False) -> None:
    for target, source in zip(targets, sources):
        target.copy_(source, non_blocking)


DIFFERENTIABLE: dict[str, Kernel] = {
    "aten::scaled_dot_product_attention": attention,
    "aten::_thnn_fused_lstm_cell": lstm_cell,
    "aten::_thnn_fused_gru_cell": gru_cell,
}
# Each asks whether a path may be taken that exists only as machine code.
DECLINED = (
    "_use_cudnn_ctc_loss",
    "_use_cudnn_ctc_loss.Tensor",
    "_use_miopen_ctc_loss",
    "_use_miopen_ctc_loss.Tensor",
    "_nested_tensor_from_mask_left_aligned",
)
COMPOSED: dict[str, Kernel] = {
    **DIFFERENTIABLE,
    **{f"aten::{name}": lambda *_args: False for name in DECLINED},
    "aten::_foreach_copy_": copy_each,
    "aten::_local_scalar_dense": lambda tensor: tensor.cpu().item(),
}
