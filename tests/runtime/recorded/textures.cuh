#pragma once

#include <cuda_fp16.h>

#include "scenario.cuh"

constexpr int kSamples = 16;

// The same points on either side, some of them outside the texture.
__host__ __device__ inline float spread(int sample, int axis) { return (sample * (37 + 22 * axis) % 128 - 32) / 61.0f; }

template <class T>
std::vector<T> texels(size_t count) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<T>(static_cast<int>(i * 89 % 251) - 100);
  return values;
}

template <class T>
void upload(cudaArray_t array) {
  cudaChannelFormatDesc format;
  cudaExtent extent;
  cudaArrayGetInfo(&format, &extent, nullptr, array);
  const size_t row = extent.width * (format.x + format.y + format.z + format.w) / 8;
  cudaMemcpy3DParms copy{};
  copy.extent = make_cudaExtent(extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1));
  auto values = texels<T>(row / sizeof(T) * copy.extent.height * copy.extent.depth);
  copy.srcPtr = make_cudaPitchedPtr(values.data(), row, extent.width, copy.extent.height);
  copy.dstArray = array;
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
}

template <class T>
cudaResourceDesc array_of(cudaExtent extent, unsigned flags = 0,
                          cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags);
  upload<T>(resource.res.array.array);
  return resource;
}

inline cudaTextureDesc sampler(int address, int filter, bool normalized, int read = cudaReadModeElementType) {
  cudaTextureDesc description{};
  for (auto& mode : description.addressMode) mode = static_cast<cudaTextureAddressMode>(address);
  description.filterMode = static_cast<cudaTextureFilterMode>(filter);
  description.readMode = static_cast<cudaTextureReadMode>(read);
  description.normalizedCoords = normalized;
  description.borderColor[0] = 7;
  return description;
}

enum Form {
  k1D,
  k2D,
  k3D,
  k1DLayered,
  k2DLayered,
  kCube,
  kCubeLayered,
  kLevel,
  kGradient,
  kGather,
  kFetch,
  kInteger,
  kChannels,
  kOffset
};

__global__ void sample(cudaTextureObject_t texture, Form form, float scale, float* out) {
  const int i = threadIdx.x;
  const float x = spread(i, 0) * scale, y = spread(i, 1) * scale, z = spread(i, 2) * scale;
  float4 v{};
  switch (form) {
    case k1D:
      out[i] = tex1D<float>(texture, x);
      break;
    case k2D:
      out[i] = tex2D<float>(texture, x, y);
      break;
    case k3D:
      out[i] = tex3D<float>(texture, x, y, z);
      break;
    case k1DLayered:
      out[i] = tex1DLayered<float>(texture, x, i % 5 - 1);
      break;
    case k2DLayered:
      out[i] = tex2DLayered<float>(texture, x, y, i % 5 - 1);
      break;
    case kCube:
      out[i] = texCubemap<float>(texture, x - 0.5f, y - 0.5f, z - 0.5f);
      break;
    case kCubeLayered:
      out[i] = texCubemapLayered<float>(texture, x - 0.5f, y - 0.5f, z - 0.5f, i % 2);
      break;
    case kLevel:
      out[i] = tex2DLod<float>(texture, x, y, i * 0.25f - 0.5f);
      break;
    case kGradient:
      out[i] = tex2DGrad<float>(texture, x, y, {(1 << i % 4) / 8.0f, 0}, {0, 0.125f});
      break;
    case kGather:
      v = tex2Dgather<float4>(texture, x, y, 1);
      break;
    case kFetch:
      out[i] = tex1Dfetch<float>(texture, i * 3 - 4);
      break;
    case kInteger:
      out[i] = tex2D<int>(texture, x, y);
      break;
    case kChannels:
      v = tex2D<float4>(texture, x, y);
      break;
    case kOffset:
      asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {1, -2};"
          : "=f"(out[i]), "=f"(v.y), "=f"(v.z), "=f"(v.w)
          : "l"(texture), "f"(x), "f"(y));
  }
  if (form == kGather || form == kChannels) out[i] = i % 4 == 0 ? v.x : i % 4 == 1 ? v.y : i % 4 == 2 ? v.z : v.w;
}

inline void show(const char* title, const cudaResourceDesc& resource, const cudaTextureDesc& description, Form form) {
  static float* out = on_device<float>(kSamples);
  cudaTextureObject_t texture = 0;
  if (const auto error = cudaCreateTextureObject(&texture, &resource, &description, nullptr)) {
    printf("%s: %s\n", title, cudaGetErrorName(error));
    return;
  }
  sample<<<1, kSamples>>>(texture, form, description.normalizedCoords != 0 ? 1 : 6, out);
  print(title, download(out, kSamples));
  cudaDestroyTextureObject(texture);
}

SCENARIO(texture_addressing) {
  const auto line = array_of<float>({7}), image = array_of<float>({7, 5}), volume = array_of<float>({5, 4, 3});
  for (int address = 0; address < 4; ++address) {
    for (int filter = 0; filter < 2; ++filter) {
      for (const bool normalized : {false, true}) show("2D", image, sampler(address, filter, normalized), k2D);
      show("1D", line, sampler(address, filter, true), k1D);
      show("3D", volume, sampler(address, filter, true), k3D);
    }
  }
  show("offset", image, sampler(cudaAddressModeClamp, 0, false), kOffset);
}

SCENARIO(texture_formats) {
  for (int filter = 0; filter < 2; ++filter) {
    const auto scaled = sampler(cudaAddressModeClamp, filter, false, cudaReadModeNormalizedFloat);
    const auto plain = sampler(cudaAddressModeClamp, filter, false);
    show("u8", array_of<unsigned char>({7, 5}), scaled, k2D);
    show("s8", array_of<signed char>({7, 5}), scaled, k2D);
    show("u16", array_of<unsigned short>({7, 5}), scaled, k2D);
    show("s16", array_of<short>({7, 5}), scaled, k2D);
    show("s32", array_of<int>({7, 5}), scaled, k2D);
    show("f32", array_of<float>({7, 5}), scaled, k2D);
    show("half", array_of<__half>({7, 5}, 0, cudaCreateChannelDescHalf()), plain, k2D);
    show("s8 as is", array_of<signed char>({7, 5}), plain, kInteger);
    show("u8 x 4", array_of<unsigned char>({7, 5}, 0, cudaCreateChannelDesc<uchar4>()), scaled, kChannels);
    show("f32 x 2", array_of<float>({7, 5}, 0, cudaCreateChannelDesc<float2>()), plain, kChannels);
  }
  show("integer border", array_of<int>({7, 5}), sampler(cudaAddressModeBorder, 0, false), kInteger);
  auto gamma = sampler(cudaAddressModeClamp, 0, false, cudaReadModeNormalizedFloat);
  gamma.sRGB = 1;
  show("sRGB", array_of<unsigned char>({7, 5}, 0, cudaCreateChannelDesc<uchar4>()), gamma, kChannels);
}

SCENARIO(texture_shapes) {
  cudaResourceDesc linear{cudaResourceTypeLinear}, pitched{cudaResourceTypePitch2D},
      chain{cudaResourceTypeMipmappedArray};
  const auto format = cudaCreateChannelDesc<float>();
  float* values = on_device<float>(256);
  cudaMemcpy(values, texels<float>(256).data(), 1024, cudaMemcpyDefault);
  linear.res.linear = {values, format, 128};
  pitched.res.pitch2D = {values, format, 7, 5, 64};
  cudaMallocMipmappedArray(&chain.res.mipmap.mipmap, &format, {8, 8}, 4);
  for (unsigned level = 0; level < 4; ++level) {
    cudaArray_t array = nullptr;
    cudaGetMipmappedArrayLevel(&array, chain.res.mipmap.mipmap, level);
    upload<float>(array);
  }
  show("fetch", linear, sampler(cudaAddressModeClamp, 0, false), kFetch);
  show("fetch with a border", linear, sampler(cudaAddressModeBorder, 0, false), kFetch);
  for (int filter = 0; filter < 2; ++filter) {
    auto description = sampler(cudaAddressModeWrap, filter, true);
    show("pitched", pitched, description, k2D);
    show("1D layers", array_of<float>({7, 0, 3}, cudaArrayLayered), description, k1DLayered);
    show("2D layers", array_of<float>({7, 5, 3}, cudaArrayLayered), description, k2DLayered);
    show("cube", array_of<float>({4, 4, 6}, cudaArrayCubemap), description, kCube);
    show("cubes", array_of<float>({4, 4, 12}, cudaArrayCubemap | cudaArrayLayered), description, kCubeLayered);
    show("gather", array_of<float>({7, 5}, cudaArrayTextureGather, cudaCreateChannelDesc<float2>()), description,
         kGather);
    description.mipmapFilterMode = description.filterMode;
    description.maxMipmapLevelClamp = 3;
    show("level", chain, description, kLevel);
    show("gradient", chain, description, kGradient);
  }
  pitched.res.pitch2D.pitchInBytes = 28;
  show("odd pitch", pitched, sampler(0, 0, false), k2D);
  linear.res.linear.devPtr = values + 1;
  show("odd address", linear, sampler(0, 0, false), kFetch);
  linear.res.linear = {values, format, 4096};
  show("too long", linear, sampler(0, 0, false), kFetch);
}

SCENARIO(arrays) {
  const auto format = cudaCreateChannelDesc<int>(),
             three = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
  std::vector<int> host = texels<int>(12);
  cudaArray_t array = nullptr, other = nullptr;
  SHOW(cudaMallocArray(&array, &three, 4, 3));
  SHOW(cudaMallocArray(&array, &format, 0, 3));
  SHOW(cudaMallocArray(&array, &format, 1 << 20, 3));
  SHOW(cudaMalloc3DArray(&array, &format, {4, 4, 5}, cudaArrayCubemap));
  cudaMallocArray(&array, &format, 4, 3);
  cudaMallocArray(&other, &format, 4, 3);
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host.data(), 16, 16, 3, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2DToArray(array, 4, 0, host.data(), 16, 16, 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpyToArray(other, 0, 0, host.data(), 48, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2DArrayToArray(other, 8, 1, array, 0, 0, 8, 2));
  SHOW(cudaMemcpy2DFromArray(host.data(), 16, other, 0, 0, 16, 3, cudaMemcpyDeviceToHost));
  print("other", host);
  SHOW(cudaFreeArray(array));
  SHOW(cudaFreeArray(nullptr));
  SHOW(cudaDestroyTextureObject(0));
}

__global__ void shift(cudaSurfaceObject_t surface, int* out) {
  const int x = threadIdx.x, y = threadIdx.y;
  const int clamped = surf2Dread<int>(surface, (x - 1) * 4, y + 1, cudaBoundaryModeClamp);
  out[y * 4 + x] = surf2Dread<int>(surface, (x + 2) * 4, y - 1, cudaBoundaryModeZero);
  __syncthreads();
  surf2Dwrite(clamped, surface, x * 4, y);
  surf2Dwrite(1, surface, 64, y, cudaBoundaryModeZero);
}
__global__ void swap_channels(cudaSurfaceObject_t volume, cudaSurfaceObject_t layers, int* out) {
  const int x = threadIdx.x, z = threadIdx.y;
  const short2 pair = surf3Dread<short2>(volume, x * 4, 1, z);
  surf2DLayeredwrite(make_short2(pair.y, pair.x), layers, x * 4, 2, z);
  out[z * 4 + x] = surf2DLayeredread<short>(layers, x * 4 + 2, 0, z);
}
__global__ void write_outside(cudaSurfaceObject_t surface) { surf2Dwrite(1, surface, 64, 0); }

SCENARIO(surfaces) {
  const auto surface_of = [](const cudaResourceDesc& resource) {
    cudaSurfaceObject_t surface = 0;
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    return surface;
  };
  int* out = on_device(12);
  std::vector<int> host(12);
  const auto image = array_of<int>({4, 3}, cudaArraySurfaceLoadStore);
  shift<<<1, dim3(4, 3)>>>(surface_of(image), out);
  print("read", download(out, 12));
  cudaMemcpy2DFromArray(host.data(), 16, image.res.array.array, 0, 0, 16, 3, cudaMemcpyDeviceToHost);
  print("written", host);
  const auto pairs = cudaCreateChannelDesc<short2>();
  const auto volume = surface_of(array_of<short>({4, 3, 3}, cudaArraySurfaceLoadStore, pairs));
  const auto layers = surface_of(array_of<short>({4, 3, 3}, cudaArraySurfaceLoadStore | cudaArrayLayered, pairs));
  swap_channels<<<1, dim3(4, 3)>>>(volume, layers, out);
  print("layers", download(out, 12));
  write_outside<<<1, 1>>>(surface_of(array_of<int>({4, 3})));
  SHOW(cudaDeviceSynchronize());
}
