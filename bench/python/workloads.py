"""Prints the CPU seconds of each workload as JSON. Usage: workloads.py DEVICE"""

import json
import sys
import time

import torch
import triton
import triton.language as tl

DEVICE = sys.argv[1]


@triton.jit
def softmax(scores, result, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    index = tl.program_id(0) * width + columns
    values = tl.load(scores + index, mask=columns < width, other=float("-inf"))
    weights = tl.exp(values - tl.max(values, axis=0))
    tl.store(result + index, weights / tl.sum(weights, axis=0), mask=columns < width)


@triton.jit
def product(left, right, result, SIZE: tl.constexpr, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = (tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None]
    columns = (tl.program_id(1) * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), dtype=tl.float32)
    for start in range(0, SIZE, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        total += tl.dot(tl.load(left + rows * SIZE + inner[None, :]), tl.load(right + inner[:, None] * SIZE + columns))
    tl.store(result + rows * SIZE + columns, total.to(tl.float16))


def run_softmax():
    scores = torch.randn(1024, 781).to(DEVICE)
    return lambda: softmax[(1024,)](scores, torch.empty_like(scores), 781, BLOCK=1024)


def run_product():
    left, right = torch.randn(2, 512, 512).half().to(DEVICE)
    return lambda: product[(8, 8)](left, right, torch.empty_like(left), 512, TILE=64, DEPTH=32)


model = torch.nn.TransformerEncoderLayer(256, 4, 1024, dropout=0.0, batch_first=True).to(DEVICE)
optimizer = torch.optim.AdamW(model.parameters())


def run_training():
    inputs = torch.randn(8, 128, 256).to(DEVICE)

    def step():
        optimizer.zero_grad()
        model(inputs).square().mean().backward()
        optimizer.step()

    return step


def seconds(prepare):
    """The first run compiles. The second has other data, so it is no repeat."""
    prepare()()
    work = prepare()
    start = time.process_time()
    work()
    return time.process_time() - start


torch.set_num_threads(1)
print(json.dumps({"softmax": seconds(run_softmax), "product": seconds(run_product), "training": seconds(run_training)}))
