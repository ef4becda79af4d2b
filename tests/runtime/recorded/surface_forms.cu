// The surface instructions in each geometry, width and edge mode, and the queries. An H100 printed surface_forms.out.
#include <cstdio>
#include <vector>

enum Geometry { k1D, k1DLayered, k2D, k2DLayered, k3D };
constexpr int kBytes = 64, kSide = 3;

template <cudaSurfaceBoundaryMode Mode, class T>
__device__ void move(cudaSurfaceObject_t from, cudaSurfaceObject_t to, Geometry geometry, int x, int y, int z) {
  if (geometry == k1D) surf1Dwrite(surf1Dread<T>(from, x + sizeof(T), Mode), to, x, Mode);
  if (geometry == k1DLayered) surf1DLayeredwrite(surf1DLayeredread<T>(from, x + sizeof(T), z, Mode), to, x, z, Mode);
  if (geometry == k2D) surf2Dwrite(surf2Dread<T>(from, x + sizeof(T), y - 1, Mode), to, x, y, Mode);
  if (geometry == k2DLayered)
    surf2DLayeredwrite(surf2DLayeredread<T>(from, x + sizeof(T), y - 1, z, Mode), to, x, y, z, Mode);
  if (geometry == k3D) surf3Dwrite(surf3Dread<T>(from, x + sizeof(T), y - 1, z + 1, Mode), to, x, y, z, Mode);
}

// Each element takes its neighbour's value, so those at an edge read outside.
template <class T>
__global__ void shift(cudaSurfaceObject_t from, cudaSurfaceObject_t to, Geometry geometry, bool clamps) {
  const int x = threadIdx.x * sizeof(T), y = threadIdx.y, z = threadIdx.z;
  if (clamps) {
    move<cudaBoundaryModeClamp, T>(from, to, geometry, x, y, z);
  } else {
    move<cudaBoundaryModeZero, T>(from, to, geometry, x, y, z);
  }
}

__global__ void query(cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
  int sizes[6];
  asm("txq.width.b32 %0, [%1];" : "=r"(sizes[0]) : "l"(texture));
  asm("txq.height.b32 %0, [%1];" : "=r"(sizes[1]) : "l"(texture));
  asm("txq.depth.b32 %0, [%1];" : "=r"(sizes[2]) : "l"(texture));
  asm("suq.width.b32 %0, [%1];" : "=r"(sizes[3]) : "l"(surface));
  asm("suq.height.b32 %0, [%1];" : "=r"(sizes[4]) : "l"(surface));
  asm("suq.depth.b32 %0, [%1];" : "=r"(sizes[5]) : "l"(surface));
  printf("texture %d %d %d, surface %d %d %d\n", sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5]);
}

template <class T>
class Surface {
 public:
  explicit Surface(Geometry geometry)
      : shape(kBytes / sizeof(T), geometry >= k2D ? kSide : 1, geometry == k1D || geometry == k2D ? 1 : kSide + 1),
        bytes_(size_t{kBytes} * shape.y * shape.z) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    const unsigned layered = geometry == k1DLayered || geometry == k2DLayered ? cudaArrayLayered : 0;
    cudaMalloc3DArray(&resource.res.array.array, &format,
                      {shape.x, shape.y > 1 ? shape.y : 0, shape.z > 1 ? shape.z : 0},
                      cudaArraySurfaceLoadStore | layered);
    cudaCreateSurfaceObject(&object, &resource);
    for (size_t at = 0; at < bytes_.size(); ++at) bytes_[at] = at * 7 % 251 + 1;
    copy(true);
  }
  ~Surface() {
    cudaDestroySurfaceObject(object);
    cudaFreeArray(resource.res.array.array);
  }

  unsigned hash() {
    copy(false);
    unsigned hash = 2166136261U;
    for (unsigned char byte : bytes_) hash = (hash ^ byte) * 16777619U;
    return hash;
  }

  const dim3 shape;
  cudaResourceDesc resource{};
  cudaSurfaceObject_t object = 0;

 private:
  void copy(bool uploads) {
    cudaMemcpy3DParms copy{};
    (uploads ? copy.srcPtr : copy.dstPtr) = make_cudaPitchedPtr(bytes_.data(), kBytes, shape.x, shape.y);
    (uploads ? copy.dstArray : copy.srcArray) = resource.res.array.array;
    copy.extent = make_cudaExtent(shape.x, shape.y, shape.z);
    copy.kind = uploads ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    cudaMemcpy3D(&copy);
  }

  std::vector<unsigned char> bytes_;
};

template <class T>
void print_shifts(const char* type) {
  for (bool clamps : {true, false}) {
    printf("%s %s", type, clamps ? "clamp" : "zero");
    for (Geometry geometry : {k1D, k1DLayered, k2D, k2DLayered, k3D}) {
      Surface<T> from(geometry), to(geometry);
      shift<T><<<1, from.shape>>>(from.object, to.object, geometry, clamps);
      printf(" %08x", to.hash());
    }
    printf("\n");
  }
}

int main() {
  print_shifts<unsigned char>("uchar");
  print_shifts<unsigned short>("ushort");
  print_shifts<unsigned>("uint");
  print_shifts<uchar2>("uchar2");
  print_shifts<ushort4>("ushort4");
  print_shifts<uint2>("uint2");
  print_shifts<uint4>("uint4");

  const Surface<unsigned> volume(k3D);
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &volume.resource, &sampling, nullptr);
  query<<<1, 1>>>(texture, volume.object);
  const cudaError_t status = cudaDeviceSynchronize();
  cudaDestroyTextureObject(texture);
  return status;
}
