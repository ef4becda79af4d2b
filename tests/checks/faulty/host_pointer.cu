#include "../case.cuh"

// case: struct_copied_without_its_array
struct Series {
  int length;
  const int* values;
};
__global__ void last_of(const Series* series, int* out) {
  *out = series->values[series->length - 1];  // fault: host-pointer
}
CASE(struct_copied_without_its_array) {
  const std::vector<int> on_host(10, 4);
  Array<int> on_device(10, AT_I(4)), out(1);
  Array<Series> series(1, AT_I(Series{10, kFixed ? on_device.data() : on_host.data()}));
  last_of<<<1, 1>>>(series, out);
  EXPECT(out.first() == 4);
}

// case: result_by_reference_to_the_stack
__global__ void answer(int& result) {
  result = 42;  // fault: host-pointer
}
CASE(result_by_reference_to_the_stack) {
  int on_stack = 0;
  Array<int> on_device(1);
  answer<<<1, 1>>>(kFixed ? on_device[0] : on_stack);
  EXPECT((kFixed ? on_device.first() : on_stack) == 42);
}

// case: symbol_passed_by_its_host_address
__device__ int hits[4];
__global__ void count_hits(int* bins) {
  atomicAdd(&bins[threadIdx.x % 4], 1);  // fault: host-pointer
}
CASE(symbol_passed_by_its_host_address) {
  void* address = hits;
  if (kFixed) cudaGetSymbolAddress(&address, hits);
  count_hits<<<1, 32>>>(static_cast<int*>(address));
}

// case: string_literal
__global__ void measure(const char* text, int* length) {
  int n = 0;
  while (text[n] != '\0') ++n;  // fault: host-pointer
  *length = n;
}
CASE(string_literal) {
  Array<char> text(6, AT_I("hello"[i]));
  Array<int> length(1);
  measure<<<1, 1>>>(kFixed ? text.data() : "hello", length);
  EXPECT(length.first() == 5);
}

// case: object_with_the_hosts_virtual_table
struct Shape {
  __host__ __device__ virtual int corners() const { return 4; }
};
__global__ void construct(Shape* shape) { new (shape) Shape; }
__global__ void ask(const Shape* shape, int* out) {
  *out = shape->corners();  // fault: host-pointer
}
CASE(object_with_the_hosts_virtual_table) {
  Array<Shape> shape(1, AT_I(Shape{}));
  Array<int> out(1);
  if (kFixed) construct<<<1, 1>>>(shape);
  ask<<<1, 1>>>(shape, out);
  EXPECT(out.first() == 4);
}

// case: range_no_longer_registered
__global__ void stamp(int* words) {
  words[threadIdx.x] = 9;  // fault: host-pointer|use-after-free
}
CASE(range_no_longer_registered) {
  std::vector<int> words(32);
  cudaHostRegister(words.data(), 32 * sizeof(int), cudaHostRegisterMapped);
  if (!kFixed) cudaHostUnregister(words.data());
  stamp<<<1, 32>>>(words.data());
  cudaDeviceSynchronize();
  EXPECT(words[31] == 9);
  if (kFixed) cudaHostUnregister(words.data());
}

// case: four_arrays_of_one_struct
struct Bodies {
  float *x, *y, *z, *mass;
};
__global__ void reset_bodies(Bodies bodies) {
  bodies.x[threadIdx.x] = 1;
  bodies.y[threadIdx.x] = 2;
  bodies.z[threadIdx.x] = 3;
  bodies.mass[threadIdx.x] = 4;  // fault: host-pointer
}
CASE(four_arrays_of_one_struct) {
  std::vector<float> on_host(128);
  Array<float> on_device(128);
  float* all = kFixed ? on_device.data() : on_host.data();
  reset_bodies<<<1, 32>>>({all, all + 32, all + 64, all + 96});
  EXPECT_EACH(on_device, value == i / 32 + 1);
}

CASES_MAIN
