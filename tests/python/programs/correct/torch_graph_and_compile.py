# A CUDA graph of operators and a Triton kernel, a function under torch.compile, and a benchmark.
import torch
import triton
import triton.language as tl


@triton.jit
def square(values, BLOCK: tl.constexpr):
    places = values + tl.arange(0, BLOCK)
    tl.store(places, tl.load(places) * tl.load(places))


def step(values, total):
    shifted = values + 1
    square[(1,)](shifted, BLOCK=128)
    total += shifted.sum()
    return shifted.max()


values, total = torch.zeros(128, device="cuda"), torch.zeros((), device="cuda")
step(values, total.clone())
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    largest = step(values, total)
assert total.item() == 0
for value in (1, 2):
    values.fill_(value)
    graph.replay()
assert (total.item(), largest.item()) == (128 * (4 + 9), 9)


def loss(weights, inputs):
    return torch.softmax((inputs @ weights).relu() * 2, dim=1).square().sum()


weights = torch.randn(20, 30, device="cuda", requires_grad=True)
inputs = torch.randn(10, 20, device="cuda")
compiled, eager = torch.compile(loss)(weights, inputs), loss(weights, inputs)
torch.testing.assert_close(compiled, eager)
torch.testing.assert_close(torch.autograd.grad(compiled, weights), torch.autograd.grad(eager, weights))

assert 0.0005 < triton.testing.do_bench(lambda: square[(1,)](values, BLOCK=128)) < 0.02
