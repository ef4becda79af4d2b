"""What an operator's schema does not say. Operators go by their names, without the overload."""

from __future__ import annotations

from typing import Any

# These touch no element, so PyTorch's own code serves.
KEPT = frozenset(
    [
        "_efficientzerotensor",
        "_fused_sdp_choice",
        "_pin_memory",
        "_reshape_alias",
        "as_strided",
        "empty",
        "empty_strided",
        "is_pinned",
        "is_set_to",
        "record_stream",
        "resize_",
        "set_",
        "unfold",
        "view",
        "view_as_complex",
        "view_as_real",
    ]
)

# These have one kernel for all devices, which would choose CUDA code inside.
ALSO_REPLACED = ("aten::convolution", "aten::_convolution", "aten::convolution_backward")

# These do not read `self`.
OVERWRITES_SELF = frozenset(
    [
        "_foreach_zero_",
        "bernoulli_",
        "cauchy_",
        "copy_",
        "exponential_",
        "fill_",
        "geometric_",
        "log_normal_",
        "normal_",
        "random_",
        "uniform_",
        "zero_",
    ]
)

# Other arguments that are only written.
OVERWRITTEN_ARGUMENTS = {
    **dict.fromkeys(("_cummax_helper", "_cummin_helper"), ("values", "indices")),
    **dict.fromkeys(("rrelu_with_noise", "rrelu_with_noise_"), ("noise",)),
}

# Arguments that are written although the schema does not say so.
UNDECLARED_UPDATES = {"native_batch_norm": ("running_mean", "running_var")}

# These only move or select the elements of the arguments named, so an unset one is no mistake yet: it stays unset.
MOVED_ARGUMENTS = {
    **dict.fromkeys(
        [
            "flip",
            "gather",
            "index",
            "index_select",
            "masked_select",
            "roll",
            "take",
            "tril",
            "tril_",
            "triu",
            "triu_",
        ],
        ("self",),
    ),
    **dict.fromkeys(("index_fill_", "masked_fill_"), ("self", "value")),
    **dict.fromkeys(("index_copy", "index_copy_", "masked_scatter_", "put_"), ("self", "source")),
    **dict.fromkeys(("scatter", "scatter_"), ("self", "src", "value")),
    "_index_put_impl_": ("self", "values"),
    "cat": ("tensors",),
    "copy_": ("src",),
    "where": ("self", "other"),
}

# For each matrix product, the argument whose last dimension is summed over.
PRODUCTS = {
    **dict.fromkeys(("mm", "bmm", "mv", "dot", "_int_mm", "_scaled_mm"), "self"),
    **dict.fromkeys(("addmm", "addmm_", "_addmm_activation"), "mat1"),
    **dict.fromkeys(("baddbmm", "baddbmm_", "addbmm", "addbmm_"), "batch1"),
    **dict.fromkeys(("addmv", "addmv_"), "mat"),
}

# A GPU computes these in float when they are given 16-bit numbers. The CPU's own 16-bit kernels round more often.
WIDENED = frozenset(
    (
        *PRODUCTS,
        "convolution",
        "_convolution",
        "convolution_backward",
        "native_layer_norm_backward",
        "glu_backward",
        "embedding_dense_backward",
        "upsample_bilinear2d",
    )
) - {"_int_mm", "_scaled_mm"}

# The CPU's kernels for these lose many more digits than a GPU's, in floats too.
REDUCTIONS = ("linalg_vector_norm", "norm", "nll_loss_forward", "nll_loss2d_forward", "prod")


def is_ignored(operator: str, argument: str, arguments: dict[str, Any]) -> bool:
    """Whether this call does not read the argument's elements."""
    if operator == "convolution_backward" and argument in ("weight", "input"):
        return not arguments["output_mask"][argument == "input"]  # Each is read only for the other's gradient.
    if argument == "momentum_buffer_list":
        return bool(arguments["is_first_step"])
    if argument != "self":
        return argument in OVERWRITTEN_ARGUMENTS.get(operator, ())
    if operator in PRODUCTS or operator == "addr":
        return bool(arguments.get("beta", 1) == 0)
    return operator in OVERWRITES_SELF or not arguments.get("include_self", True)
