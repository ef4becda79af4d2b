// Programs whose pointers wander, but whose accesses stay in bounds.
#include "../case.cuh"

// case: arrays_indexed_from_one
__global__ void copy_from_one(const int* in, int n, int* out) {
  __shared__ int first[32], second[32];
  int *low = first - n / 32, *high = second - (n + 1);
  const int i = threadIdx.x + 1;
  low[i] = in[i];
  high[i + 32] = in[i];
  __syncthreads();
  out[i] = low[n + 1 - i] + high[n + 33 - i];
}
CASE(arrays_indexed_from_one) {
  Array<int> in(32, AT_I(i)), out(32);
  copy_from_one<<<1, 32>>>(in - 1, 32, out - 1);
  EXPECT_EACH(out, value == 2 * (31 - i));
}

// case: slab_addressed_by_its_global_index
__global__ void fill_slab(int* origin, size_t first) { origin[first + threadIdx.x] = 1; }
CASE(slab_addressed_by_its_global_index) {
  Array<int> before(32), slab(32);
  for (const size_t first : {size_t{1} << 20, size_t{1} << 28, size_t{1} << 34}) {
    fill_slab<<<1, 32>>>(slab - first, first);
  }
  EXPECT_EACH(slab, value == 1);
}

// case: walked_back_from_the_end
__global__ void sum_backwards(const int* begin, const int* end, int* out) {
  int first[8], second[8], sum = 0;
  for (int k = 0; k < 8; ++k) first[k] = begin[k], second[k] = 2 * begin[k];
  for (const int* p = first + (end - begin); p != first;) sum += *--p;
  for (const int* p = second + (end - begin); p != second;) sum += *--p;
  while (end != begin) sum += *--end;
  *out = sum;
}
CASE(walked_back_from_the_end) {
  Array<int> in(8, AT_I(1)), out(1);
  sum_backwards<<<1, 1>>>(in, in + 8, out);
  EXPECT(out.first() == 32);
}

// case: shared_array_chosen_by_each_lane
__global__ void split_by_parity(const int* in, int* out) {
  __shared__ int even[16], odd[16];
  (in[threadIdx.x] % 2 == 0 ? even : odd)[threadIdx.x / 2] = in[threadIdx.x];
  __syncthreads();
  int* const tables[] = {even, odd, out};
  out[threadIdx.x] = tables[threadIdx.x / 16][threadIdx.x % 16];
}
CASE(shared_array_chosen_by_each_lane) {
  Array<int> in(32, AT_I(i)), out(32);
  split_by_parity<<<1, 32>>>(in, out);
  EXPECT_EACH(out, value == i % 16 * 2 + i / 16);
}

// case: one_function_for_every_space
__constant__ int ones[4] = {1, 1, 1, 1};
__device__ __noinline__ int sum_four(const int* four) { return four[0] + four[1] + four[2] + four[3]; }
__global__ void sum_everywhere(const int* global, int* out) {
  __shared__ int shared[4];
  const int local[4] = {3, 3, 3, 3};
  if (threadIdx.x < 4) shared[threadIdx.x] = 2;
  __syncthreads();
  const int* const sources[] = {global, ones, shared, local};
  out[threadIdx.x] = sum_four(sources[threadIdx.x % 4]);
}
CASE(one_function_for_every_space) {
  Array<int> out(32);
  sum_everywhere<<<1, 32>>>(zeros<int>(4), out);
  EXPECT_EACH(out, value == i % 4 * 4);
}

// case: dynamic_shared_memory_carved_and_aligned
__global__ void carve(int bytes, double* out) {
  extern __shared__ char pool[];
  __shared__ char marker[3];
  double* values = reinterpret_cast<double*>((reinterpret_cast<uintptr_t>(pool + bytes) + 7) & ~uintptr_t{7});
  if (threadIdx.x < 3) marker[threadIdx.x] = 1;
  if (threadIdx.x < bytes) pool[threadIdx.x] = 1;
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = values[31 - threadIdx.x] + pool[threadIdx.x % bytes] - marker[threadIdx.x % 3];
}
CASE(dynamic_shared_memory_carved_and_aligned) {
  Array<double> out(32);
  carve<<<1, 32, 16 + 32 * sizeof(double)>>>(13, out);
  EXPECT_EACH(out, value == 31 - i);
}

// case: distance_between_two_buffers
__global__ void flip(int* first, ptrdiff_t to_second) {
  int* second = first + to_second;
  second[threadIdx.x] = first[threadIdx.x] + 1;
}
CASE(distance_between_two_buffers) {
  Array<int> both(64, AT_I(0));
  flip<<<1, 32>>>(both, 32);
  EXPECT_EACH(both, value == i / 32);
}

// case: cursor_moved_to_another_array
__global__ void copy_at_cursor(const int* in, const int* const* cursor, int* out) {
  __shared__ int staged[32], mirrored[32];
  staged[threadIdx.x] = in[threadIdx.x];
  const int* found = staged;
  __syncthreads();
  while (*found != threadIdx.x) ++found;
  mirrored[found - staged] = out[*cursor - in];
  __syncthreads();
  out[threadIdx.x] = mirrored[threadIdx.x] + 1;
}
CASE(cursor_moved_to_another_array) {
  Array<int> in(32, AT_I(31 - i));
  const auto out = zeros<int>(32);
  Array<const int*> cursor(1, AT_I(in + 5));
  copy_at_cursor<<<1, 32>>>(in, cursor, out);
  EXPECT_EACH(out, value == 1);
}

// case: pointers_with_tags_and_pointers_xored
__global__ void follow(const uintptr_t* links, uintptr_t previous, int* out) {
  const int* tagged = reinterpret_cast<const int*>(links[0] & ~uintptr_t{3});
  const int* xored = reinterpret_cast<const int*>(links[1] ^ previous);
  *out = *tagged + *xored;
}
CASE(pointers_with_tags_and_pointers_xored) {
  Array<int> a(1, AT_I(1)), b(1, AT_I(2)), out(1);
  const uintptr_t first = uintptr_t(a.data()), second = uintptr_t(b.data());
  Array<uintptr_t> links(2, AT_I(i == 0 ? first | 1 : first ^ second));
  follow<<<1, 1>>>(links, first, out);
  EXPECT(out.first() == 3);
}

// case: local_struct_of_arrays
struct Heap {
  int size, keys[8];
  float weights[8];
};
__device__ __noinline__ void push(Heap& heap, int key) {
  int at = heap.size++;
  for (; at > 0 && heap.keys[at - 1] > key; --at) heap.keys[at] = heap.keys[at - 1];
  heap.keys[at] = key;
  heap.weights[heap.size - 1] = 1;
}
__global__ void sort_eight(const int* in, int* out) {
  Heap heaps[2];
  heaps[0].size = heaps[1].size = 0;
  for (int k = 0; k < 16; ++k) push(heaps[k % 2], in[k]);
  const Heap& mine = heaps[threadIdx.x % 2];
  out[threadIdx.x] = mine.keys[threadIdx.x / 2] * mine.weights[threadIdx.x / 2];
}
CASE(local_struct_of_arrays) {
  Array<int> in(16, AT_I(i ^ 14)), out(16);
  sort_eight<<<1, 16>>>(in, out);
  EXPECT_EACH(out, value == i);
}

// case: local_arrays_entered_in_the_middle
__device__ __noinline__ int around(const int* centre, int radius) {
  int sum = 0;
  for (int k = -radius; k <= radius; ++k) sum += centre[k];
  return sum;
}
__global__ void windows(const int* in, int n, int* out) {
  int window[9], matrix[4][5];
  for (int k = 0; k < n; ++k) window[k] = in[k];
  for (int k = 0; k < 20; ++k) matrix[k / 5][k % 5] = in[k % n];
  int sum = around(window + 4, 4) + around(&matrix[1][2], 2) + around(matrix[2], 7);
  for (int k = 1; k < n - 1; ++k) sum += window[k + 1] - window[k - 1] + matrix[3][k % 5] + matrix[k % 4][4];
  out[threadIdx.x] = sum;
}
CASE(local_arrays_entered_in_the_middle) {
  Array<int> in(9, AT_I(1)), out(4);
  windows<<<1, 4>>>(in, 9, out);
  EXPECT_EACH(out, value == 9 + 5 + 15 + 14);
}

// case: two_rows_of_a_local_table_swapped
__global__ void edit_distance(const char* a, const char* b, int n, int* out) {
  int rows[2][17], *above = rows[0], *current = rows[1];
  for (int j = 0; j <= n; ++j) above[j] = j;
  for (int i = 1; i <= n; ++i) {
    current[0] = i;
    for (int j = 1; j <= n; ++j)
      current[j] = min(min(above[j], current[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
    int* const finished = current;
    current = above;
    above = finished;
  }
  *out = rows[n % 2][n];
}
CASE(two_rows_of_a_local_table_swapped) {
  Array<char> a(16, AT_I('a' + i)), b(16, AT_I('b' + i));
  Array<int> out(1);
  edit_distance<<<1, 1>>>(a, b, 16, out);
  EXPECT(out.first() == 2);
}

// case: local_arrays_of_disjoint_scopes
__global__ void two_phases(const int* in, int* out) {
  int sum = 0;
  {
    int small[4];
    for (int k = 0; k < 4; ++k) small[k] = in[k];
    sum += small[in[threadIdx.x] % 4];
  }
  {
    char letters[7];
    double large[24];
    for (int k = 0; k < 24; ++k) large[k] = letters[k % 7] = in[k];
    sum += large[in[threadIdx.x] % 24] + letters[in[threadIdx.x] % 7] % 7;
  }
  out[threadIdx.x] = sum;
}
CASE(local_arrays_of_disjoint_scopes) {
  Array<int> in(32, AT_I(i)), out(32);
  two_phases<<<1, 32>>>(in, out);
  EXPECT_EACH(out, value == i % 4 + i % 24 + i % 7);
}

// case: recursion_with_local_arrays
__device__ void merge_sort(int* values, int n) {
  if (n < 2) return;
  int merged[16];
  merge_sort(values, n / 2);
  merge_sort(values + n / 2, n - n / 2);
  for (int k = 0, left = 0, right = n / 2; k < n; ++k) {
    merged[k] = right == n || (left < n / 2 && values[left] < values[right]) ? values[left++] : values[right++];
  }
  memcpy(values, merged, n * sizeof(int));
}
__global__ void sort_own(int* out) {
  int values[16];
  const int n = threadIdx.x + 1;
  for (int k = 0; k < n; ++k) values[k] = n - k;
  merge_sort(values, n);
  out[threadIdx.x] = values[0] + values[n - 1];
}
CASE(recursion_with_local_arrays) {
  Array<int> out(16);
  sort_own<<<1, 16>>>(out);
  EXPECT_EACH(out, value == i + 2);
}

// case: shared_matrix_walked_as_one_row
__global__ void flatten(int* out) {
  __shared__ int matrix[4][9];
  __shared__ union {
    int words[32];
    short halves[64];
  } reused;
  for (int k = threadIdx.x; k < 36; k += 32) (&matrix[0][0])[k] = k;
  reused.halves[2 * threadIdx.x] = 1;
  reused.halves[2 * threadIdx.x + 1] = 0;
  __syncthreads();
  out[threadIdx.x] = matrix[threadIdx.x / 8][threadIdx.x % 8] + reused.words[31 - threadIdx.x];
}
CASE(shared_matrix_walked_as_one_row) {
  Array<int> out(32);
  flatten<<<1, 32>>>(out);
  EXPECT_EACH(out, value == i + i / 8 + 1);
}

// case: three_neighbours_at_the_end_of_a_shared_array
__global__ void sum_three(const float* in, float* out) {
  __shared__ __align__(16) float three[3], others[7];
  if (threadIdx.x < 3) three[threadIdx.x] = in[threadIdx.x];
  if (threadIdx.x < 7) others[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = three[0] + three[1] + three[2] + others[4] + others[5] + others[6];
}
CASE(three_neighbours_at_the_end_of_a_shared_array) {
  Array<float> in(7, AT_I(1)), out(32);
  sum_three<<<1, 32>>>(in, out);
  EXPECT_EACH(out, value == 6);
}

// case: heap_blocks_outlive_their_kernel
__global__ void allocate_rows(int** rows) {
  rows[threadIdx.x] = new int[threadIdx.x + 1];
  for (int k = 0; k <= threadIdx.x; ++k) rows[threadIdx.x][k] = k;
}
__global__ void drain_rows(int** rows, int* out) {
  const int row = 7 - threadIdx.x;
  out[row] = rows[row][row];
  delete[] rows[row];
}
CASE(heap_blocks_outlive_their_kernel) {
  Array<int*> rows(8);
  Array<int> out(8);
  allocate_rows<<<1, 8>>>(rows);
  drain_rows<<<1, 8>>>(rows, out);
  EXPECT_EACH(out, value == i);
}

// case: stray_pointers_that_are_never_followed
__global__ void prefetch_only(const int* in, const int* host, int* out) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(in + 32 + threadIdx.x));
  out[threadIdx.x] = host != nullptr ? in[threadIdx.x] : *host;
}
CASE(stray_pointers_that_are_never_followed) {
  Array<int> in(32, AT_I(i)), out(32);
  const int on_host = 0;
  prefetch_only<<<1, 32>>>(in, &on_host, out);
  EXPECT_EACH(out, value == i);
}

CASES_MAIN
