# PyTorch's own operators must give on the device what they give on the CPU, and raise no alarm.
import functools

import torch
import torch.nn.functional as F
from torch import nn


def same_on_both(function, *tensors, **tolerances):
    on_device = function(*(tensor.cuda() for tensor in tensors))
    torch.testing.assert_close(on_device, function(*tensors), check_device=False, **tolerances)


def trained(make_model, make_optimizer, inputs):
    torch.manual_seed(0)
    model = make_model().to(inputs.device)
    optimizer = make_optimizer(model.parameters())
    for _ in range(2):
        optimizer.zero_grad()
        result = model(inputs)
        result = (result[0] if isinstance(result, tuple) else result).flatten(1)
        F.cross_entropy(result, torch.arange(len(result), device=inputs.device)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    return [value.detach() for value in model.state_dict().values()]


torch.manual_seed(1)
matrix, cube, index = torch.randn(6, 6), torch.randn(4, 6, 8), torch.tensor([3, 0, 3])
for function in (
    lambda x: (x.t()[::2] * 2 + x[0]).sum(0),
    lambda x: (x.sort(1), x.topk(2), x.max(0), x.cumsum(1), x.var(), x.norm(), x.median(), x.argmin()),
    lambda x: (x[x > 0], x.nonzero(), x.round().unique(), x[index], x.tril(), x.flip(0), x.roll(2), x.repeat(2, 1)),
    lambda x: (torch.cat([x, x]), torch.stack([x, x]), F.pad(x, (1, 2)), x.diag(), torch.where(x > 0, x, 0.0)),
    lambda x: (torch.linalg.inv(x), torch.linalg.vector_norm(x), torch.fft.rfft(x).conj().abs(), x.det()),
    lambda x: (x.half().softmax(1, dtype=torch.float32), x.bfloat16() @ x.bfloat16(), F.rms_norm(x, (6,))),
    lambda x: (torch.add(x, 1, out=x.new_empty(0)), x.clone().index_add_(0, index.to(x.device), x[:3])),
    lambda x: (torch.eye(3, device=x.device), torch.linspace(0, 1, 5, device=x.device), x.isnan().any().item()),
    lambda x: torch.addmm(torch.empty_like(x), x, x, beta=0),
    lambda x: x.t().to("cpu", torch.float64).to(x.device, non_blocking=True),
):
    same_on_both(function, matrix)
same_on_both(lambda x: F.scaled_dot_product_attention(x[None], x[None], x[None], is_causal=True), cube)

sgd = lambda parameters: torch.optim.SGD(parameters, lr=0.1, momentum=0.9)
for make_model, make_optimizer in (
    (lambda: nn.TransformerEncoderLayer(8, 2, 16, dropout=0.0), sgd),
    (lambda: nn.Sequential(nn.Conv1d(6, 6, 3, groups=6), nn.BatchNorm1d(6), nn.GELU(), nn.MaxPool1d(2)), sgd),
    (lambda: nn.LSTM(8, 4), sgd),
    (lambda: nn.GRU(8, 4), sgd),
    (lambda: nn.Sequential(nn.Linear(8, 8), nn.RMSNorm(8)), torch.optim.AdamW),
    (lambda: nn.Linear(8, 8), lambda parameters: torch.optim.Adam(parameters, fused=True)),
):
    same_on_both(lambda x: trained(make_model, make_optimizer, x), cube, atol=1e-4, rtol=1e-4)

# Elements that are only moved may be unset.
partial = torch.empty(8, device="cuda")
partial[:5] = 1
moved = torch.cat([partial.double().flip(0), partial.double()])
assert moved[3:13].sum().item() == 10
assert partial.masked_fill(torch.arange(8, device="cuda") >= 5, 0).sum().item() == 5

# Each gradient of a convolution takes only the shape of its own argument.
ones = torch.ones(1, 1, 3, 3)
same_on_both(lambda x: torch.nn.grad.conv2d_weight(x, (1, 1, 1, 1), x), ones)
same_on_both(lambda x: torch.nn.grad.conv2d_input(x.shape, x[..., :1, :1], x), ones)

# These only write the tensors that they are given fresh.
same_on_both(lambda x: x.cummax(1).values + F.rrelu(x, 0.25, 0.25, training=True), matrix)
same_on_both(lambda x: torch.addr(torch.empty_like(x), x[:, 0], x[0], beta=0), matrix)
same_on_both(lambda x, at: torch.empty_like(x).put_(at, x), torch.ones(4), torch.arange(4))
same_on_both(lambda x: torch.empty_like(x).scatter_reduce_(0, x, x, "sum", include_self=False), torch.arange(4))
fused_sgd = functools.partial(torch.optim.SGD, lr=0.1, momentum=0.9, fused=True)
same_on_both(lambda x: trained(lambda: nn.Linear(4, 4), fused_sgd, x), torch.eye(4))

# A GPU has paths of its own for these, or takes more than the CPU does.
scores, labels = torch.randn(6, 1, 3).log_softmax(2), torch.tensor([[1, 2]])
same_on_both(lambda x, y: F.ctc_loss(x, y, [6], [2]), scores, labels)
encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1).eval().requires_grad_(False)
tokens, padding = torch.randn(1, 4, 4), torch.tensor([[False, False, True, True]])
same_on_both(lambda x, mask: encoder.to(x.device)(x, src_key_padding_mask=mask)[:, :2], tokens, padding)
assert torch.tensor([0, 2, 2], device="cuda", dtype=torch.int32).histc(3, 0, 2).tolist() == [1, 0, 2]
eights, scales = torch.ones(16, 16, device="cuda").to(torch.float8_e4m3fn), torch.arange(16.0, device="cuda")
scaled = torch._scaled_mm(eights, eights.T, scales.view(16, 1), scales.view(1, 16), out_dtype=torch.bfloat16)
assert scaled[2, 3].item() == 16 * 2 * 3
halves, sums = torch.ones(4, 4, device="cuda").half(), torch.ones(4, 4, device="cuda")
assert torch.addmm(sums, halves, halves, out_dtype=torch.float32, out=sums).sum().item() == 80

# Long sums keep their digits, as on a GPU. In bfloat16, adding ones in a row would stop at 256.
table = torch.ones(1, 2, device="cuda", dtype=torch.bfloat16, requires_grad=True)
rows = torch.zeros(4096, device="cuda", dtype=torch.int64)
for looked_up in (F.embedding(rows, table), table[rows]):
    assert torch.autograd.grad(looked_up.sum(), table)[0].tolist() == [[4096, 4096]]
assert F.nll_loss(table[rows], rows, reduction="sum").item() == -4096
same_on_both(lambda x: torch._foreach_norm([x.bfloat16(), x, x.double()]), torch.ones(4))
noise = torch.randn(100000, 4)
for function in (torch.norm, lambda x: x.log_softmax(0).exp().sum()):
    torch.testing.assert_close(function(noise.cuda()).item(), function(noise.double()).item(), rtol=5e-7, atol=0)

# The device has a generator of its own.
torch.manual_seed(5)
before = torch.get_rng_state()
first, second = torch.rand(4, device="cuda"), F.dropout(torch.ones(64, device="cuda"))
torch.manual_seed(5)
assert torch.equal(first, torch.rand(4, device="cuda")) and not torch.equal(first, torch.rand(4, device="cuda"))
assert torch.equal(before, torch.get_rng_state()) and 0 < second.count_nonzero() < 64

with torch.autocast("cuda"):
    assert (matrix.cuda() @ matrix.cuda()).dtype == torch.float16
try:
    matrix.cuda() + matrix
except RuntimeError as error:
    print(error)

used = torch.cuda.memory_allocated()
held = torch.empty(1000, device="cuda")
assert torch.cuda.memory_allocated() == used + 4000
for _ in range(3):
    assert torch.full((64,), 2.0).pin_memory().to("cuda", non_blocking=True).sum().item() == 128
