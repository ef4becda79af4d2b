// Polymorphic objects are built on the device heap by one kernel, used by other threads in a second and
// deleted by a third. One thread reports through device printf.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                            \
  do {                                                         \
    cudaError_t e_ = (call);                                   \
    if (e_ != cudaSuccess) {                                   \
      printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)); \
      exit(2);                                                 \
    }                                                          \
  } while (0)
template <class T>
unsigned fnv(const std::vector<T>& v) {
  unsigned h = 2166136261u;
  for (size_t i = 0; i < v.size() * sizeof(T); i++) h = (h ^ ((const unsigned char*)v.data())[i]) * 16777619u;
  return h;
}
template <class T>
T* allocate(size_t n) {
  T* d;
  CHECK(cudaMalloc(&d, n * sizeof(T)));
  return d;
}
template <class T>
std::vector<T> download(const T* d, size_t n) {
  std::vector<T> v(n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(v.data(), d, n * sizeof(T), cudaMemcpyDeviceToHost));
  return v;
}
static int verdict(bool ok) {
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}

constexpr int N = 96;

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
  __device__ virtual const char* name() const = 0;
};
struct Rectangle : Shape {
  short w, h;
  __device__ Rectangle(int w, int h) : w(w), h(h) {}
  __device__ int area() const override { return w * h; }
  __device__ const char* name() const override { return "rectangle"; }
};
struct Square : Rectangle {
  __device__ explicit Square(int side) : Rectangle(side, side) {}
  __device__ const char* name() const override { return "square"; }
};
struct Staircase : Shape {
  int steps, *heights;
  __device__ explicit Staircase(int n) : steps(n), heights((int*)malloc(n * sizeof(int))) {
    for (int i = 0; i < n; i++) heights[i] = i + 1;
  }
  __device__ ~Staircase() override { free(heights); }
  __device__ int area() const override {
    int sum = 0;
    for (int i = 0; i < steps; i++) sum += heights[i];
    return sum;
  }
  __device__ const char* name() const override { return "staircase"; }
};

__global__ void create(Shape** shapes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 3 == 0)
    shapes[i] = new Rectangle(i + 1, 7);
  else if (i % 3 == 1)
    shapes[i] = new Square(i);
  else
    shapes[i] = new Staircase(i);
}
__global__ void measure(Shape* const* shapes, int* areas) {
  int i = N - 1 - threadIdx.x;
  areas[i] = shapes[i]->area();
  __syncthreads();
  if (threadIdx.x == 0)
    for (int j = 9; j < 12; j++)
      printf("%c%02d %-10s|%5d|%#x|%8.3f|%lld\n", '#', j, shapes[j]->name(), areas[j], areas[j], areas[j] / 8.0f,
             areas[j] * -10000000000ll);
}
__global__ void destroy(Shape** shapes) { delete shapes[(threadIdx.x + 17) % N]; }

int main() {
  CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 8 << 20));
  Shape** shapes = allocate<Shape*>(N);
  int* dareas = allocate<int>(N);
  create<<<N / 32, 32>>>(shapes);
  measure<<<1, N>>>(shapes, dareas);
  destroy<<<1, N>>>(shapes);
  CHECK(cudaDeviceSynchronize());
  std::vector<int> areas = download(dareas, N), want;
  for (int i = 0; i < N; i++) want.push_back(i % 3 == 0 ? (i + 1) * 7 : i % 3 == 1 ? i * i : i * (i + 1) / 2);
  printf("areas %08x\n", fnv(areas));
  CHECK(cudaFree(shapes));
  CHECK(cudaFree(dareas));
  return verdict(areas == want);
}
