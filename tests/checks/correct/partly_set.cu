// Programs that rightly handle memory of which some is never written.
#include "../case.cuh"

// case: padded_structs_copied_and_downloaded
struct Reading {
  char sensor;
  double value;
  short quality;
};
__global__ void take_readings(Reading* out) {
  Reading reading;
  reading.sensor = 'a';
  reading.value = threadIdx.x;
  reading.quality = 3;
  out[threadIdx.x] = reading;
}
__global__ void reverse_readings(const Reading* in, Reading* out) {
  __shared__ Reading staged[32];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = staged[31 - threadIdx.x];
}
CASE(padded_structs_copied_and_downloaded) {
  Array<Reading> taken(32), reversed(32);
  take_readings<<<1, 32>>>(taken);
  reverse_readings<<<1, 32>>>(taken, reversed);
  EXPECT_EACH(taken, value.value == i);
  EXPECT_EACH(reversed, value.value == 31 - i && value.quality == 3);
}

// case: one_padded_struct_as_the_result
struct Best {
  int index;
  double score;
};
__global__ void report_best(Best* best) {
  best->index = 4;
  best->score = 0.5;
}
CASE(one_padded_struct_as_the_result) {
  Array<Best> best(1);
  report_best<<<1, 1>>>(best);
  EXPECT(best.first().index == 4);
}

// case: one_struct_with_padding_at_its_end
struct Summary {
  double mean;
  int count;
};
__global__ void summarise(Summary* summary) {
  summary->mean = 0.5;
  summary->count = 4;
}
CASE(one_struct_with_padding_at_its_end) {
  Array<Summary> summary(1);
  summarise<<<1, 1>>>(summary);
  EXPECT(summary.first().count == 4);
}

// case: three_floats_aligned_to_sixteen
struct alignas(16) Point {
  float x, y, z;
};
__global__ void place_points(Point* points) {
  points[threadIdx.x].x = points[threadIdx.x].y = points[threadIdx.x].z = threadIdx.x;
}
__global__ void move_points(const Point* in, Point* out) {
  Point point = in[threadIdx.x];
  point.x += point.y * point.z;
  out[threadIdx.x] = point;
}
CASE(three_floats_aligned_to_sixteen) {
  Array<Point> placed(32), moved(32);
  place_points<<<1, 32>>>(placed);
  move_points<<<1, 32>>>(placed, moved);
  EXPECT_EACH(placed, value.z == i);
  EXPECT_EACH(moved, value.x == i + i * i);
}

// case: counters_a_cache_line_apart
struct alignas(128) Counter {
  int value;
};
__global__ void set_counters(Counter* counters) { counters[blockIdx.x].value = blockIdx.x; }
CASE(counters_a_cache_line_apart) {
  Array<Counter> counters(8);
  set_counters<<<8, 1>>>(counters);
  EXPECT_EACH(counters, value.value == i);
}

// case: bit_fields_set_one_by_one
struct Cell {
  unsigned kind : 3, height : 10, wet : 1;
};
__global__ void set_kinds(Cell* cells) { cells[threadIdx.x].kind = threadIdx.x % 8; }
__global__ void set_the_rest(Cell* cells) {
  Cell& cell = cells[threadIdx.x];
  cell.height = cell.kind * 100;
  if (cell.height > 300) cell.wet = 0;
  if (cell.height <= 300) cell.wet = 1;
}
CASE(bit_fields_set_one_by_one) {
  Array<Cell> cells(32);
  set_kinds<<<1, 32>>>(cells);
  set_the_rest<<<1, 32>>>(cells);
  EXPECT_EACH(cells, value.height == i % 8 * 100 && value.wet == (i % 8 <= 3));
}

// case: top_bit_field_compared_before_the_rest_is_set
template <class Word>
struct Tagged {
  Word payload : 29, tag : 3;
};
template <class Word>
__global__ void set_tags(Tagged<Word>* words) {
  words[threadIdx.x].tag = threadIdx.x % 4;
}
template <class Word>
__global__ void flag_high_tags(const Tagged<Word>* words, int* flags) {
  if (words[threadIdx.x].tag > 1) flags[threadIdx.x] = 1;
}
template <class Word>
void compare_tags() {
  Array<Tagged<Word>> words(32);
  const auto flags = zeros<int>(32);
  set_tags<<<1, 32>>>(words.data());
  flag_high_tags<<<1, 32>>>(words.data(), flags);
  EXPECT_EACH(flags, value == (i % 4 > 1));
}
CASE(top_bit_field_compared_before_the_rest_is_set) {
  compare_tags<unsigned>();
  compare_tags<int>();
}

// case: bits_packed_into_fresh_words
__global__ void pack_nibbles(int count, unsigned* words, int* sums) {
  for (int k = 0; k < count; ++k) words[threadIdx.x] = (words[threadIdx.x] & ~(15u << 4 * k)) | k << 4 * k;
  for (int k = 0; k < count; ++k) sums[threadIdx.x] += words[threadIdx.x] >> 4 * k & 15;
}
CASE(bits_packed_into_fresh_words) {
  Array<unsigned> words(32);
  const auto sums = zeros<int>(32);
  pack_nibbles<<<1, 32>>>(5, words, sums);
  EXPECT_EACH(sums, value == 10);
}

// case: rows_padded_by_hand
__global__ void fill_rows(float* matrix, int width, int stride) {
  if (threadIdx.x < width) matrix[blockIdx.x * stride + threadIdx.x] = blockIdx.x;
}
CASE(rows_padded_by_hand) {
  Array<float> matrix(20 * 64);
  fill_rows<<<20, 64>>>(matrix, 50, 64);
  EXPECT_EACH(matrix, i % 64 >= 50 || value == i / 64);
}

// case: pitched_image_downloaded_whole
CASE(pitched_image_downloaded_whole) {
  float* image;
  size_t pitch;
  cudaMallocPitch(&image, &pitch, 37 * sizeof(float), 9);
  fill_rows<<<9, 64>>>(image, 37, pitch / sizeof(float));
  std::vector<float> whole(9 * pitch / sizeof(float));
  cudaMemcpy(whole.data(), image, 9 * pitch, cudaMemcpyDeviceToHost);
  EXPECT(whole[8 * pitch / sizeof(float) + 36] == 8);
  cudaFree(image);
}

// case: compaction_by_atomics
__global__ void keep_multiples(const int* in, int divisor, int* count, int* out) {
  if (in[thread_index()] % divisor == 0) out[atomicAdd(count, 1)] = in[thread_index()];
}
CASE(compaction_by_atomics) {
  Array<int> in(256, AT_I(i)), out(256);
  const auto count = zeros<int>(1);
  keep_multiples<<<2, 128>>>(in, 3, count, out);
  EXPECT(count.first() == 86);
  EXPECT_EACH(out, i >= 86 || value % 3 == 0);
}

// case: compaction_that_keeps_nothing
CASE(compaction_that_keeps_nothing) {
  Array<int> in(256, AT_I(2 * i + 1)), out(256);
  const auto count = zeros<int>(1);
  keep_multiples<<<2, 128>>>(in, 2, count, out);
  EXPECT(count.first() == 0 && out.download().size() == 256);
}

// case: compaction_staged_in_shared_memory
__global__ void keep_odd_by_block(const int* in, int* count, int* out) {
  __shared__ int queue[128], queued, base;
  if (threadIdx.x == 0) queued = 0;
  __syncthreads();
  if (in[thread_index()] % 2 == 1) queue[atomicAdd(&queued, 1)] = in[thread_index()];
  __syncthreads();
  if (threadIdx.x == 0) base = atomicAdd(count, queued);
  __syncthreads();
  if (threadIdx.x < queued) out[base + threadIdx.x] = queue[threadIdx.x];
}
CASE(compaction_staged_in_shared_memory) {
  Array<int> in(256, AT_I(i)), out(256);
  keep_odd_by_block<<<2, 128>>>(in, zeros<int>(1), out);
  EXPECT_EACH(out, i >= 128 || value % 2 == 1);
}

// case: compaction_by_ballot
__global__ void keep_small(const int* in, int n, int* out) {
  int kept = 0;
  for (int i = threadIdx.x; i < n; i += 32) {
    const unsigned keepers = __ballot_sync(kAllLanes, in[i] < 3);
    if (keepers >> threadIdx.x & 1) out[kept + __popc(keepers & ((1u << threadIdx.x) - 1))] = in[i];
    kept += __popc(keepers);
  }
}
CASE(compaction_by_ballot) {
  Array<int> in(128, AT_I(i % 8)), out(128);
  keep_small<<<1, 32>>>(in, 128, out);
  EXPECT_EACH(out, i >= 48 || value == i % 3);
}

// case: roots_listed_by_a_search
__device__ bool changes_sign(float low, float high, float square) {
  return (low * low - square) * (high * high - square) <= 0;
}
__global__ void list_roots(int steps, int* counts, float* roots) {
  int found = 0;
  for (int step = 0; step < steps; ++step) {
    if (changes_sign(step - 7.5f, step - 6.5f, 1 + threadIdx.x)) roots[found++ * 32 + threadIdx.x] = step - 7;
  }
  counts[threadIdx.x] = found;
}
CASE(roots_listed_by_a_search) {
  Array<int> counts(32);
  Array<float> roots(8 * 32);
  list_roots<<<1, 32>>>(15, counts, roots);
  EXPECT_EACH(counts, value == 2);
  EXPECT_EACH(roots, i >= 64 || std::fabs(value) == std::round(std::sqrt(1 + i % 32)));
}

// case: compaction_by_one_thread
__global__ void drop_repeats(const int* in, int n, int* out) {
  int kept = 0;
  for (int i = 0; i < n; ++i) {
    if (i == 0 || in[i] != in[i - 1]) out[kept++] = in[i];
  }
}
CASE(compaction_by_one_thread) {
  Array<int> in(100, AT_I(i / 4)), out(100);
  drop_repeats<<<1, 1>>>(in, 100, out);
  EXPECT_EACH(out, i >= 25 || value == i);
}

// case: lists_of_loaded_lengths
__global__ void fill_lists(const int* lengths, int* lists) {
  if (threadIdx.x < lengths[blockIdx.x]) lists[blockIdx.x * 16 + threadIdx.x] = 1;
}
CASE(lists_of_loaded_lengths) {
  Array<int> lengths(12, AT_I(i * 5 % 13)), lists(12 * 16);
  fill_lists<<<12, 16>>>(lengths, lists);
  EXPECT_EACH(lists, i % 16 >= i / 16 * 5 % 13 || value == 1);
}

// case: primes_queued_without_any_input
__global__ void queue_primes(int* count, int* primes) {
  const int n = thread_index() + 2;
  for (int divisor = 2; divisor * divisor <= n; ++divisor) {
    if (n % divisor == 0) return;
  }
  primes[atomicAdd(count, 1)] = n;
}
CASE(primes_queued_without_any_input) {
  Array<int> primes(128);
  queue_primes<<<1, 128>>>(zeros<int>(1), primes);
  EXPECT_EACH(primes, i >= 31 || value >= 2);
}

// case: queue_copied_whole_before_the_download
__global__ void copy_all(const int* in, int* out) { out[thread_index()] = in[thread_index()]; }
CASE(queue_copied_whole_before_the_download) {
  Array<int> primes(128), by_memcpy(128), by_kernel(128);
  queue_primes<<<1, 128>>>(zeros<int>(1), primes);
  cudaMemcpy(by_memcpy, primes, 128 * sizeof(int), cudaMemcpyDeviceToDevice);
  copy_all<<<1, 128>>>(primes, by_kernel);
  EXPECT_EACH(by_memcpy, i >= 31 || value >= 2);
  EXPECT_EACH(by_kernel, i >= 31 || value >= 2);
}

// case: values_of_a_hash_table
__global__ void insert_squares(int* keys, int* values) {
  const int key = threadIdx.x + 1;
  int slot = key * 37 % 128;
  while (atomicCAS(&keys[slot], 0, key) != 0) slot = (slot + 1) % 128;
  values[slot] = key * key;
}
CASE(values_of_a_hash_table) {
  const auto keys = zeros<int>(128);
  Array<int> values(128);
  insert_squares<<<1, 64>>>(keys, values);
  const std::vector<int> stored = keys.download();
  EXPECT_EACH(values, stored[i] == 0 || value == stored[i] * stored[i]);
}

// case: strings_in_fixed_slots
__global__ void spell_numbers(const int* numbers, char* slots) {
  char* text = slots + 16 * threadIdx.x;
  for (int rest = numbers[threadIdx.x]; rest > 0; rest /= 10) *text++ = '0' + rest % 10;
  *text = '\0';
}
CASE(strings_in_fixed_slots) {
  Array<int> numbers(8, AT_I(i * i * i * i));
  Array<char> slots(8 * 16);
  spell_numbers<<<1, 8>>>(numbers, slots);
  EXPECT(std::strcmp(&slots.download()[7 * 16], "1042") == 0);
}

// case: tagged_unions
struct Token {
  int is_number;
  union {
    char letter;
    double number;
  };
};
__global__ void make_tokens(const int* in, Token* tokens) {
  Token& token = tokens[threadIdx.x];
  token.is_number = in[threadIdx.x] % 3 == 0;
  if (token.is_number) token.number = 2;
  if (!token.is_number) token.letter = 'x';
}
__global__ void weigh_tokens(const Token* tokens, double* out) {
  const Token token = tokens[threadIdx.x];
  out[threadIdx.x] = token.is_number ? token.number * 3 : token.letter - 'w';
}
CASE(tagged_unions) {
  Array<int> in(32, AT_I(i));
  Array<Token> tokens(32);
  Array<double> out(32);
  make_tokens<<<1, 32>>>(in, tokens);
  weigh_tokens<<<1, 32>>>(tokens, out);
  EXPECT_EACH(tokens, value.is_number == (i % 3 == 0));
  EXPECT_EACH(out, value == (i % 3 == 0 ? 6 : 1));
}

// case: optional_values_tested_together_with_their_flags
struct Maybe {
  int present, value;
};
__global__ void make_maybes(const int* in, Maybe* out) {
  out[threadIdx.x].present = in[threadIdx.x] % 2;
  if (in[threadIdx.x] % 2 == 1) out[threadIdx.x].value = in[threadIdx.x];
}
__global__ void count_large_maybes(const Maybe* in, int* count) {
  const Maybe maybe = in[threadIdx.x];
  if (maybe.present && maybe.value > 16) atomicAdd(count, 1);
}
CASE(optional_values_tested_together_with_their_flags) {
  Array<int> in(32, AT_I(i));
  Array<Maybe> maybes(32);
  const auto count = zeros<int>(1);
  make_maybes<<<1, 32>>>(in, maybes);
  count_large_maybes<<<1, 32>>>(maybes, count);
  EXPECT(count.first() == 8);
}

// case: idle_threads_compute_on_an_unloaded_tile
__global__ void multiply(const float* a, const float* b, float* c, int n) {
  __shared__ float left[8][8], right[8][8];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 8 + x, row = blockIdx.y * 8 + y;
  float sum = 0;
  for (int start = 0; start < n; start += 8) {
    if (row < n && start + x < n) left[y][x] = a[row * n + start + x];
    if (column < n && start + y < n) right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < min(8, n - start); ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}
CASE(idle_threads_compute_on_an_unloaded_tile) {
  Array<float> a(13 * 13, AT_I(1)), b(13 * 13, AT_I(2)), c(13 * 13);
  multiply<<<dim3(2, 2), dim3(8, 8)>>>(a, b, c, 13);
  EXPECT_EACH(c, value == 26);
}

// case: scan_runs_over_an_unset_tail
__global__ void scan_ragged(const int* in, int n, int* out) {
  __shared__ int sums[64];
  const int t = threadIdx.x;
  if (t < n) sums[t] = in[t];
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();
    const int left = t >= step ? sums[t - step] : 0;
    __syncthreads();
    sums[t] += left;
  }
  if (t < n) out[t] = sums[t];
}
CASE(scan_runs_over_an_unset_tail) {
  Array<int> in(45, AT_I(1)), out(45);
  scan_ragged<<<1, 64>>>(in, 45, out);
  EXPECT_EACH(out, value == i + 1);
}

// case: unset_words_masked_away
__global__ void sum_bytes(const unsigned* words, int bytes, unsigned* sum) {
  const int valid = min(4, bytes - 4 * int(threadIdx.x));
  const unsigned word = words[threadIdx.x] & (kAllLanes >> (32 - 8 * valid));
  atomicAdd(sum, __dp4a(word, 0x01010101u, 0u));
}
CASE(unset_words_masked_away) {
  Array<unsigned> words(8);
  const auto sum = zeros<unsigned>(1);
  cudaMemset(words, 1, 30);
  sum_bytes<<<1, 8>>>(words, 30, sum);
  EXPECT(sum.first() == 30);
}

// case: unset_integers_multiplied_by_zero
__global__ void add_if_wanted(const int* wanted, const int* extra, int* out) {
  out[threadIdx.x] = 5 + wanted[threadIdx.x] * extra[threadIdx.x];
}
CASE(unset_integers_multiplied_by_zero) {
  Array<int> wanted(32, AT_I(i < 10)), extra(32), out(32);
  cudaMemset(extra, 0, 10 * sizeof(int));
  add_if_wanted<<<1, 32>>>(wanted, extra, out);
  EXPECT_EACH(out, value == 5);
}

// case: exchange_into_fresh_memory
__global__ void publish(int* slots, float* latest) {
  atomicExch(&slots[threadIdx.x], threadIdx.x);
  atomicExch(latest, 1.0f);
}
CASE(exchange_into_fresh_memory) {
  Array<int> slots(32);
  Array<float> latest(1);
  publish<<<1, 32>>>(slots, latest);
  EXPECT_EACH(slots, value == i);
  EXPECT(latest.first() == 1);
}

// case: output_filled_by_several_launches
__global__ void fill_chunk(int* chunk) { chunk[threadIdx.x] = 1; }
CASE(output_filled_by_several_launches) {
  Array<int> out(128);
  for (int chunk = 3; chunk >= 0; --chunk) fill_chunk<<<1, 32>>>(out + 32 * chunk);
  EXPECT_EACH(out, value == 1);
}

// case: partly_filled_local_struct_returned
struct Roots {
  int count;
  float values[2];
};
__device__ __noinline__ Roots solve(float square) {
  Roots roots;
  roots.count = 0;
  if (square >= 0) roots.values[roots.count++] = sqrtf(square);
  if (square > 0) roots.values[roots.count++] = -sqrtf(square);
  return roots;
}
__global__ void solve_all(const float* squares, Roots* out) { out[threadIdx.x] = solve(squares[threadIdx.x]); }
CASE(partly_filled_local_struct_returned) {
  Array<float> squares(3, AT_I(i - 1));
  Array<Roots> roots(3);
  solve_all<<<1, 3>>>(squares, roots);
  EXPECT_EACH(roots, value.count == i);
}

// case: variables_start_as_zero
__device__ int launches, table[16];
__global__ void use_variables(int* out) {
  static int calls;
  *out = ++launches + table[3] + calls++;
}
CASE(variables_start_as_zero) {
  Array<int> out(1);
  use_variables<<<1, 1>>>(out);
  EXPECT(out.first() == 1);
}

// case: padded_structs_written_by_a_square_grid
__global__ void take_reading_grid(Reading* out) {
  Reading& reading = out[threadIdx.y * blockDim.x + threadIdx.x];
  reading.sensor = 'a';
  reading.value = 1;
  reading.quality = 3;
}
CASE(padded_structs_written_by_a_square_grid) {
  for (const int side : {2, 8, 9, 16, 17, 18}) {
    Array<Reading> readings(side * side);
    take_reading_grid<<<1, dim3(side, side)>>>(readings);
    EXPECT_EACH(readings, value.quality == 3);
  }
}

// case: matrix_padded_to_whole_tiles
__global__ void fill_matrix(float* matrix, int width, int height, int stride) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) matrix[y * stride + x] = 1;
}
CASE(matrix_padded_to_whole_tiles) {
  Array<float> matrix(64 * 32);
  fill_matrix<<<dim3(4, 2), dim3(16, 16)>>>(matrix, 50, 21, 64);
  EXPECT_EACH(matrix, i % 64 >= 50 || i / 64 >= 21 || value == 1);
}

// case: bitmap_rows_padded_to_four_bytes
__global__ void fill_bitmap(uint8_t* bitmap, int width, int stride) {
  for (int colour = 0; colour < 3 && threadIdx.x < width; ++colour)
    bitmap[blockIdx.x * stride + 3 * threadIdx.x + colour] = 9;
}
CASE(bitmap_rows_padded_to_four_bytes) {
  Array<uint8_t> bitmap(10 * 64);
  fill_bitmap<<<10, 32>>>(bitmap, 21, 64);
  EXPECT_EACH(bitmap, i % 64 == 63 || value == 9);
}

// case: compaction_by_a_scan_in_another_kernel
__global__ void scatter_kept(const int* keeps, const int* places, int* out) {
  if (keeps[threadIdx.x]) out[places[threadIdx.x]] = threadIdx.x;
}
CASE(compaction_by_a_scan_in_another_kernel) {
  Array<int> keeps(64, AT_I(i % 2)), places(64, AT_I(i / 2)), out(64);
  scatter_kept<<<1, 64>>>(keeps, places, out);
  EXPECT_EACH(out, i >= 32 || value == 2 * i + 1);
}

// case: queue_transformed_up_to_its_count
__global__ void enqueue_odd(int* count, int* queue) {
  if (threadIdx.x % 2 == 1) queue[atomicAdd(count, 1)] = threadIdx.x;
}
__global__ void double_queued(const int* count, const int* queue, int* out) {
  if (threadIdx.x < *count) out[threadIdx.x] = 2 * queue[threadIdx.x];
}
CASE(queue_transformed_up_to_its_count) {
  Array<int> queue(64), out(64);
  const auto count = zeros<int>(1);
  enqueue_odd<<<1, 64>>>(count, queue);
  double_queued<<<1, 64>>>(count, queue, out);
  EXPECT_EACH(out, i >= 32 || value % 4 == 2);
}

// case: first_match_recorded_or_nothing
__global__ void find(const int* in, int key, int* found, int* where) {
  if (in[threadIdx.x] == key && atomicExch(found, 1) == 0) *where = threadIdx.x;
}
CASE(first_match_recorded_or_nothing) {
  Array<int> in(64, AT_I(i)), where(1);
  const auto found = zeros<int>(1);
  find<<<1, 64>>>(in, 99, found, where);
  EXPECT(found.first() == 0 && where.download().size() == 1);
}

// case: padded_structs_shuffled_as_words
struct Candidate {
  char tag;
  short rank;
  double score;
};
__global__ void best_of_warp(Candidate* out) {
  Candidate mine;
  mine.tag = 1;
  mine.rank = threadIdx.x;
  mine.score = threadIdx.x * 7 % 32;
  for (int step = 16; step > 0; step /= 2) {
    int words[4];
    Candidate other;
    memcpy(words, &mine, 16);
    for (int& word : words) word = __shfl_xor_sync(kAllLanes, word, step);
    memcpy(&other, words, 16);
    if (other.score > mine.score && other.tag == 1) mine = other;
  }
  out[threadIdx.x] = mine;
}
CASE(padded_structs_shuffled_as_words) {
  Array<Candidate> out(32);
  best_of_warp<<<1, 32>>>(out);
  EXPECT_EACH(out, value.score == 31 && value.rank == 9);
}

// case: nibbles_packed_by_compare_and_swap
__global__ void pack_nibbles(unsigned* words, int count) {
  const int i = thread_index(), shift = i / count * 4;
  unsigned* word = words + i % count;
  unsigned seen = *static_cast<volatile unsigned*>(word), guess;
  do {
    guess = seen;
    seen = atomicCAS(word, guess, (guess & ~(15U << shift)) | (shift / 2 << shift));
  } while (seen != guess);
}
CASE(nibbles_packed_by_compare_and_swap) {
  for (const int count : {4, 1024}) {  // The lanes of one warp share a word, or different blocks do.
    Array<unsigned> words(count);
    pack_nibbles<<<count / 4, 32>>>(words, count);
    EXPECT_EACH(words, value == 0xECA86420);
  }
}

CASES_MAIN
