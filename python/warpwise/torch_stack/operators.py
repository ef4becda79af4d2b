"""Runs one of PyTorch's operators for tensors on the device.

It waits for its turn in the current stream, lets the CPU kernel work on the device's bytes, and only then tells the
core what it read and wrote. So no Python runs under the core's lock. During a capture, the kernel is handed to the
core instead, for each run of the graph to call.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import torch

from warpwise import native
from warpwise.torch_stack import rules, substitutes, tensors
from warpwise.torch_stack.tensors import CPU, Access, library, map_tensors, on_host

# As core::Arithmetic has them.
ARITHMETIC = {torch.float64: 1, torch.float16: 3, torch.bfloat16: 3, torch.int8: 4}
NUMBERS = (bool, int, float, complex)
SEED_STEP = 0x9E3779B1

_captured_kernels: list[Any] = []  # A graph holds only their addresses.
_replays = itertools.count(1)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The CPU's generator draws the numbers, and is then put back as it was."""
    state = torch.default_generator.get_state()
    torch.default_generator.manual_seed(seed % 2**63)
    try:
        yield
    finally:
        torch.default_generator.set_state(state)


def next_seed(generator: Any) -> int:
    """The device's generator holds the state, so seeding, saving and restoring it work as on a GPU."""
    offset = generator.get_offset()
    generator.set_offset(offset + 4)
    return int(generator.initial_seed() + offset * SEED_STEP)


class Operator:
    """One overload, with what its schema and the rules say about it."""

    def __init__(self, qualified_name: str) -> None:
        self.name, _, variant = qualified_name.removeprefix("aten::").partition(".")
        self.overload = getattr(getattr(torch.ops.aten, self.name), variant or "default")
        self.kernel = substitutes.cpu_kernel(self.name, self.overload)
        self.label = library.name_operator(f"the operator `{self.name}`".encode())
        arguments, tags = self.overload._schema.arguments, self.overload.tags
        self.argument_names = [argument.name for argument in arguments]
        self.outs = frozenset(argument.name for argument in arguments if argument.is_out)
        self.updated = {argument.name for argument in arguments if argument.alias_info and argument.alias_info.is_write}
        self.updated.update(rules.UNDECLARED_UPDATES.get(self.name, ()))
        # A number that stands for a tensor arrives as a number, and most operators do not take it back as one.
        takes_numbers = torch._C._should_allow_numbers_as_tensors(self.name)
        self.need_tensors = {
            argument.name for argument in arguments if "Tensor" in str(argument.type) and not takes_numbers
        }
        self.moved = rules.MOVED_ARGUMENTS.get(self.name, ()) if "reduce" not in variant else ()
        self.makes_tensors = any(result.alias_info is None for result in self.overload._schema.returns)
        self.is_random = torch.Tag.nondeterministic_seeded in tags
        self.needs_one_device = torch.Tag.pointwise in tags or self.name in rules.PRODUCTS
        # On a GPU the host waits for these, to learn a size or a value. `index` does so only for a mask.
        self.waits = self.name != "index" and bool(
            {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}.intersection(tags)
        )

    def access(self, name: str, arguments: dict[str, Any]) -> Access:
        unread = name in self.moved or rules.is_ignored(self.name, name, arguments)
        if name in self.updated:
            return Access.WRITE if unread else Access.UPDATE
        return Access.PEEK if unread else Access.READ

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(self.argument_names, args), **kwargs)
        device = device_of(arguments)
        if device.index == torch._C._cuda_getDevice():
            return Call(self, arguments, len(args), device).run()
        with torch.cuda.device(device):
            return Call(self, arguments, len(args), device).run()


def device_of(arguments: dict[str, Any]) -> Any:
    for value in arguments.values():
        for item in value if type(value) is list else (value,):
            if isinstance(item, torch.Tensor) and item.is_cuda:
                return item.device
    named = arguments.get("device")
    return named if named is not None and named.index is not None else torch.device("cuda", torch.cuda.current_device())


class Call:
    def __init__(self, operator: Operator, arguments: dict[str, Any], positional: int, device: Any) -> None:
        self.operator, self.arguments, self.positional, self.device = operator, arguments, positional, device
        self.stream = torch._C._cuda_getCurrentRawStream(device.index)
        self.operands = tensors.Operands()
        self.originals: dict[int, Any] = {}  # The device's tensor for each of the host's, by its id.
        self.outs: list[tuple[Any, Any]] = []  # Each `out=` tensor, with the one that is filled in its place.
        self.results: list[tuple[Any, Any]] = []  # Likewise, once the device's tensor has the right shape.
        self.waits = operator.waits

    def run(self) -> Any:
        captured = ctypes.c_bool()
        native.check(library.await_turn(self.stream, captured))
        inputs = {name: self.to_host(name, value) for name, value in self.arguments.items()}
        returned = self.capture(inputs) if captured else self.compute_now(inputs)
        if self.waits:
            torch.cuda.current_stream().synchronize()
        return returned

    def to_host(self, name: str, value: Any) -> Any:
        if type(value) is list:
            return [self.to_host(name, item) for item in value]
        if name in self.operator.need_tensors and isinstance(value, NUMBERS):
            others = tensors.tensors_in([given for name, given in self.arguments.items() if name != "condition"])
            return torch.tensor(value, dtype=torch.result_type(others[0], value) if others else None)
        if not isinstance(value, torch.Tensor):
            return CPU if name == "device" else None if name == "generator" else value
        if self.operator.needs_one_device and value.device != self.device and (value.is_cuda or value.dim() > 0):
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, "
                f"{self.device} and {value.device}!"
            )
        if not value.is_cuda:
            return value
        self.waits |= name == "indices" and value.dtype == torch.bool
        if name in self.operator.outs:  # The kernel may resize it.
            view = torch.empty(value.shape, dtype=value.dtype)
            self.outs.append((value, view))
        else:
            view = on_host(value)
            self.operands.add(name, self.operator.access(name, self.arguments), value)
        self.originals[id(view)] = value
        return view

    def to_device(self, result: Any) -> Any:
        if (original := self.originals.get(id(result))) is not None:
            return original
        if result.layout != torch.strided or result.is_quantized or result.is_nested:
            native.refuse(f"`{self.operator.name}` makes a sparse, nested or quantised tensor, which is not supported")
        target = torch.empty_like(result, device=self.device)
        self.results.append((target, result))
        return target

    def allocate_results(self, returned: Any) -> Any:
        for target, filled in self.outs:
            self.results.append((target if target.shape == filled.shape else target.resize_(filled.shape), filled))
        returned = map_tensors(self.to_device, returned)
        for target, _ in self.results:
            self.operands.add("result", Access.WRITE, target)
        return returned

    def generator(self) -> Any:
        return self.arguments.get("generator") or torch.cuda.default_generators[self.device.index]

    def compute_now(self, inputs: dict[str, Any]) -> Any:
        operator = self.operator
        with seeded(next_seed(self.generator())) if operator.is_random else contextlib.nullcontext():
            returned = self.allocate_results(invoke(operator.kernel, inputs, self.positional))
        for target, result in self.results:
            tensors.store(target, result)
        moved = tensors.tensors_in([self.arguments.get(name) for name in operator.moved]) if operator.moved else ()
        source = next(filter(tensors.has_unset_elements, moved), None)
        unset = None if source is None else self.move_unset_flags(inputs)
        self.submit(returned)
        if source is not None:
            tensors.make_unset(operator.label, returned, unset, source)
        return returned

    def move_unset_flags(self, inputs: dict[str, Any]) -> Any:
        """The operator itself tells where unset elements go, when it is given flags in the place of its data."""
        flags = dict(inputs)
        for name, value in self.arguments.items():
            if name in self.operator.moved:
                given = inputs[name] if isinstance(value, NUMBERS) else value
                flags[name] = False if isinstance(given, NUMBERS) else map_tensors(tensors.unset_flags, given)
            elif name in self.operator.updated:
                flags[name] = torch.zeros(value.shape, dtype=torch.bool)
        return invoke(self.operator.kernel, flags, self.positional)

    def capture(self, inputs: dict[str, Any]) -> Any:
        """Only the shapes of the results are worked out now."""
        operator = self.operator
        if self.waits:
            torch.cuda.current_stream().synchronize()  # Raises CUDA's own error.
        shapes = map_tensors(self.to_meta, inputs)
        self.outs = [
            (target, meta) for meta in tensors.tensors_in(shapes) if (target := self.out_for(meta)) is not None
        ]
        if operator.makes_tensors or self.outs:
            shapes.update({"device": torch.device("meta")} if "device" in shapes else {})
            returned = self.allocate_results(invoke(operator.overload, shapes, self.positional))
        else:
            returned = self.arguments["self"] if operator.overload._schema.returns else None
        made = {id(target) for target, _ in self.results}
        views = [on_host(target) if id(target) in made else None for target in tensors.tensors_in(returned)]
        seed = self.generator().initial_seed() if operator.is_random else None
        kernel = functools.partial(invoke, operator.kernel, inputs, self.positional)
        _captured_kernels.append(native.Compute(functools.partial(replay, operator.name, kernel, views, seed)))
        self.submit(returned, _captured_kernels[-1])
        return returned

    def to_meta(self, view: Any) -> Any:
        if (original := self.originals.get(id(view))) is None:
            return view
        meta = torch.empty_strided(view.shape, view.stride(), dtype=view.dtype, device="meta")
        self.originals[id(meta)] = original
        return meta

    def out_for(self, meta: Any) -> Any:
        original = self.originals.get(id(meta))
        return original if any(original is target for target, _ in self.outs) else None

    def submit(self, returned: Any, compute: Any = None) -> None:
        operations = arithmetic = 0
        if factor := rules.PRODUCTS.get(self.operator.name):
            operations = 2 * returned.numel() * self.arguments[factor].shape[-1]
            arithmetic = ARITHMETIC.get(self.arguments[factor].dtype, 0)
        elif self.operator.name.endswith("convolution"):
            operations = 2 * returned.numel() * self.arguments["weight"].shape[1:].numel()
            arithmetic = ARITHMETIC.get(returned.dtype, 0)
        names, numbers = " ".join(self.operands.names).encode(), self.operands.numbers.buffer_info()[0]
        label = self.operator.label
        native.check(library.submit_operator(label, self.stream, names, numbers, operations, arithmetic, compute))


def invoke(kernel: Callable[..., Any], arguments: dict[str, Any], positional: int) -> Any:
    given = list(arguments.items())
    return kernel(*[value for _, value in given[:positional]], **dict(given[positional:]))


def replay(name: str, kernel: Callable[[], Any], views: list[Any], seed: int | None) -> None:
    """Runs under the core's lock, where a collection must not free a tensor."""
    collects = gc.isenabled()
    gc.disable()
    try:
        randomness = contextlib.nullcontext() if seed is None else seeded(seed - next(_replays) * SEED_STEP)
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch(), torch.inference_mode(), randomness:
            for view, result in zip(views, tensors.tensors_in(kernel())):
                if view is not None:
                    view.copy_(result)
    except Exception as error:
        native.refuse(f"the operator `{name}` failed in a CUDA graph: {error}")
    finally:
        if collects:
            gc.enable()
