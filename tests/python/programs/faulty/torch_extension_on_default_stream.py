# A PyTorch extension cubes a tensor that has just been computed on a side stream.
# Mistake: the extension launches on the default stream, not the current one, so nothing makes it wait for its input.
# says: getCurrentCUDAStream
import sys

import torch
from torch.utils.cpp_extension import load_inline

FIXED = "fixed" in sys.argv[1:]

CUDA_SOURCE = r"""
#include <c10/cuda/CUDAStream.h>

__global__ void cube_kernel(const float* input, float* output, int count) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) output[index] = input[index] * input[index] * input[index];  // fault: missing-sync|race
}

torch::Tensor cube(torch::Tensor input) {
  auto output = torch::empty_like(input);
  const float* from = input.data_ptr<float>();
  float* to = output.data_ptr<float>();
  int count = input.numel(), blocks = (count + 255) / 256;
#ifdef FIXED
  cube_kernel<<<blocks, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(from, to, count);
#else
  cube_kernel<<<blocks, 256>>>(from, to, count);  // fault: missing-sync|race
#endif
  return output;
}
"""

extension = load_inline(
    name="cube_extension",
    cpp_sources="torch::Tensor cube(torch::Tensor input);",
    cuda_sources=CUDA_SOURCE,
    functions=["cube"],
    extra_cuda_cflags=["-DFIXED"] if FIXED else [],
)

readings = (torch.arange(2000, device="cuda") % 15).float()
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    centred = readings - 6  # fault: missing-sync|race
    cubes = extension.cube(centred)  # fault: missing-sync|race
torch.cuda.synchronize()

print("matches torch:", torch.equal(cubes, centred * centred * centred))
print(f"checksum: {cubes.sum().item():.0f}")
