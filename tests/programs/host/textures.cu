// Textures and surfaces take part in the checks of memory.
// clang-format off
#include "host_case.cuh"

cudaResourceDesc new_array() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &format, 16, 16, cudaArraySurfaceLoadStore);
  return resource;
}

cudaTextureObject_t texture_over(int* values, size_t bytes) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {values, cudaCreateChannelDesc<int>(), bytes};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return texture;
}

cudaSurfaceObject_t new_surface() {
  const cudaResourceDesc resource = new_array();
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &resource);
  return surface;
}

// case: texture_longer_than_buffer
__global__ void copy(cudaTextureObject_t in, int* out) { out[threadIdx.x] = tex1Dfetch<int>(in, threadIdx.x); }  // fault: out-of-bounds
CASE(texture_longer_than_buffer) {
  copy<<<1, kCount>>>(texture_over(zeros(kBytes / 2), kFixed ? kBytes / 2 : kBytes), zeros());
}

// case: texture_destroyed
__global__ void peek(cudaTextureObject_t in, int* out) { *out = tex1Dfetch<int>(in, 0); }  // fault: api-misuse
CASE(texture_destroyed) {
  const cudaTextureObject_t texture = texture_over(zeros(), kBytes);
  if (!kFixed) cudaDestroyTextureObject(texture);
  peek<<<1, 1>>>(texture, zeros());
}

// case: texture_never_filled
__global__ void mark(cudaTextureObject_t in, int* out) {
  if (tex1Dfetch<int>(in, threadIdx.x) > 0) atomicAdd(out, 1);  // fault: uninitialized
}
CASE(texture_never_filled) {
  int* values;
  cudaMalloc(&values, kBytes);
  if (kFixed) cudaMemset(values, 0, kBytes);
  mark<<<1, kCount>>>(texture_over(values, kBytes), zeros());
}

// case: texture_written_in_place
__global__ void shift(cudaTextureObject_t in, int* out) { out[threadIdx.x] = tex1Dfetch<int>(in, threadIdx.x + 1) + 1; }  // fault: race
CASE(texture_written_in_place) {
  int* values = zeros();
  shift<<<1, kCount>>>(texture_over(values, kBytes), kFixed ? zeros() : values);
}

// case: surface_row_too_long
__global__ void paint(cudaSurfaceObject_t out) { surf2Dwrite(1, out, threadIdx.x * 4, 0); }  // fault: out-of-bounds
CASE(surface_row_too_long) {
  paint<<<1, kFixed ? 16 : 17>>>(new_surface());
}

// case: surface_column_not_in_bytes
__global__ void stripe(cudaSurfaceObject_t out) { surf2Dwrite(1, out, threadIdx.x * (kFixed ? 4 : 1), 0); }  // fault: misaligned
CASE(surface_column_not_in_bytes) {
  stripe<<<1, 4>>>(new_surface());
}
