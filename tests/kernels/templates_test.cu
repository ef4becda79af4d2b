// The device helpers, and the calls that take the user's own types and functors.
#include <numeric>

#include "support.hpp"
#include "warpwise/warpwise.cuh"

namespace warpwise::testing {
namespace {

using Templates = KernelTest;

// x -> scale * x + shift. Composing these does not commute, so it shows operands out of order.
struct Affine {
  uint32_t scale = 1;
  uint32_t shift = 0;
};

struct Compose {
  __host__ __device__ Affine operator()(Affine first, Affine second) const {
    return {first.scale * second.scale, first.shift * second.scale + second.shift};
  }
};

std::vector<Affine> random_affines(size_t n, std::mt19937_64& random) {
  return tabulate(n, [&](size_t) { return Affine{uint32_t(random()) | 1, uint32_t(random())}; });
}

template <class T, class Op>
std::vector<T> inclusive_on_host(std::vector<T> values, Op op) {
  std::partial_sum(values.begin(), values.end(), values.begin(), op);
  return values;
}

template <class T, class Op>
std::vector<T> exclusive_on_host(std::vector<T> values, T identity, Op op) {
  values.insert(values.begin(), identity);
  values.pop_back();
  return inclusive_on_host(values, op);
}

template <class Index>
__global__ void count_visits(int* visits, Index n) {
  for (const auto i : grid_stride(n)) atomicAdd(&visits[i], 1);
}

TEST_F(Templates, GridStrideVisitsEachIndexOnce) {
  for (const int n : {-5, 0, 1, 299, 300, 301, 1000}) {
    const DeviceArray<int> visits(std::vector<int>(1001, 0));
    count_visits<<<3, 100>>>(visits.get(), n);
    count_visits<<<1, 7>>>(visits.get(), size_t(std::max(n, 0)));
    EXPECT_EQ(visits.download(), tabulate(1001, [&](int i) { return i < n ? 2 : 0; })) << n;
  }
}

template <class T, class Op>
__global__ void use_block_collectives(const T* in, T* total, T* inclusive, T* exclusive, T identity, Op op) {
  const int i = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  total[i] = block_reduce(in[i], op);
  inclusive[i] = block_inclusive_scan(in[i], op);
  exclusive[i] = block_exclusive_scan(in[i], identity, op);
}

template <class T, class Op>
__global__ void use_warp_collectives(const T* in, T* total, T* inclusive, T* exclusive, T identity, Op op) {
  const int i = threadIdx.x;
  total[i] = warp_reduce(in[i], op, blockDim.x);
  inclusive[i] = warp_inclusive_scan(in[i], op, blockDim.x);
  exclusive[i] = warp_exclusive_scan(in[i], identity, op, blockDim.x);
}

template <class T, class Op>
void check_collectives(dim3 block, const std::vector<T>& values, T identity, Op op) {
  const size_t n = values.size();
  std::vector<void (*)(const T*, T*, T*, T*, T, Op)> kernels = {use_block_collectives<T, Op>};
  if (n <= kWarpSize) kernels.push_back(use_warp_collectives<T, Op>);
  for (const auto kernel : kernels) {
    const DeviceArray<T> in(values);
    const Output<T> total(n), inclusive(n), exclusive(n);
    kernel<<<1, block>>>(in.get(), total.get(), inclusive.get(), exclusive.get(), identity, op);
    EXPECT_TRUE(total.holds(std::vector<T>(n, inclusive_on_host(values, op).back())));
    EXPECT_TRUE(inclusive.holds(inclusive_on_host(values, op)));
    EXPECT_TRUE(exclusive.holds(exclusive_on_host(values, identity, op)));
  }
}

TEST_F(Templates, CollectivesWorkInBlocksOfAnyShape) {
  for (const dim3 block : {dim3(1), dim3(31), dim3(32), dim3(33), dim3(100), dim3(7, 5, 3), dim3(1023), dim3(32, 32)}) {
    const size_t n = block.x * block.y * block.z;
    SCOPED_TRACE(n);
    check_collectives(block, random_values<int>(n), 0, Plus{});
    check_collectives(block, random_values<uint8_t>(n), uint8_t{255}, Min{});
    check_collectives(block, random_affines(n, random_), Affine{}, Compose{});
  }
}

struct Point {
  float x, y, z;
};

// Extended lambdas may not appear in a test's body, which is a private member.
void check_maps(const std::vector<uint8_t>& a, const std::vector<double>& b, const std::vector<short>& c,
                Layout layout) {
  const size_t n = layout.n;
  const DeviceArray<uint8_t> x(a, layout.first_offset);
  const DeviceArray<double> y(b, layout.second_offset);
  const DeviceArray<short> z(c, layout.first_offset);

  const Output<uint8_t> bytes(n, layout.out_offset);
  const auto invert = [] __host__ __device__(uint8_t value) { return uint8_t(~value); };
  check(map(x.get(), bytes.get(), n, invert));
  EXPECT_TRUE(bytes.holds(tabulate(n, [&](size_t i) { return invert(a[i]); })));

  const Output<int> ints(n, layout.out_offset);
  check(map(x.get(), z.get(), ints.get(), n, [bias = 7] __device__(int p, int q) { return p * q + bias; }));
  EXPECT_TRUE(ints.holds(tabulate(n, [&](size_t i) { return a[i] * c[i] + 7; })));

  const Output<Point> points(n, layout.out_offset);
  const auto gather = [] __host__ __device__(float p, float q, float r) { return Point{p, q, r}; };
  check(map(x.get(), y.get(), z.get(), points.get(), n, gather));
  EXPECT_TRUE(points.holds(tabulate(n, [&](size_t i) { return gather(a[i], b[i], c[i]); })));
}

TEST_F(Templates, MapTakesMixedTypesAndLambdas) {
  for (const Layout& layout : layouts_around({16, 256, 1024, 4096})) {
    SCOPED_TRACE(layout.describe());
    check_maps(random_values<uint8_t>(layout.n), random_values<double>(layout.n), random_values<short>(layout.n),
               layout);
  }
}

TEST_F(Templates, NarrowIntegersReduceAndScan) {
  for (const Layout& layout : layouts_around({16, 8192})) {
    SCOPED_TRACE(layout.describe());
    const auto values = random_values<int8_t>(layout.n);
    const DeviceArray<int8_t> in(values, layout.first_offset);
    const DeviceArray<long long> total(1);
    const Output<int8_t> out(layout.n, layout.out_offset);
    check(sum(in.get(), total.get(), layout.n, workspace_));
    check(inclusive_scan(in.get(), out.get(), layout.n, workspace_));
    EXPECT_EQ(total.value(), std::accumulate(values.begin(), values.end(), 0LL));
    EXPECT_TRUE(out.holds(inclusive_on_host(values, Plus{})));
  }
}

TEST_F(Templates, ScansKeepOperandsInOrder) {
  std::vector<Layout> layouts = layouts_around({detail::ScanShare<Affine>::kTile});
  layouts.push_back({40 * detail::ScanShare<Affine>::kTile, 0, 0, 0});
  for (const Layout& layout : layouts) {
    SCOPED_TRACE(layout.describe());
    const auto values = random_affines(layout.n, random_);
    const DeviceArray<Affine> in(values, layout.first_offset);
    const Output<Affine> out(layout.n, layout.out_offset);
    check(inclusive_scan(in.get(), out.get(), layout.n, Affine{}, Compose{}, workspace_));
    EXPECT_TRUE(out.holds(inclusive_on_host(values, Compose{})));
    check(exclusive_scan(in.get(), out.get(), layout.n, Affine{}, Compose{}, workspace_));
    EXPECT_TRUE(out.holds(exclusive_on_host(values, Affine{}, Compose{})));
  }
}

// Only inputs of over a gigabyte take several launches by themselves, so this makes the legs short.
TEST_F(Templates, LaterLaunchesCarryOnFromEarlierOnes) {
  const size_t n = 6 * detail::ScanShare<Affine>::kTile - 1;
  const auto values = random_affines(n, random_);
  const DeviceArray<Affine> in(values);
  const Output<Affine> out(n);
  size_t first_tile = 0;
  for (const size_t blocks : {2, 1, 3}) {
    check(detail::launch(detail::scan_kernel<detail::ScanKind::kInclusive, Affine, Compose>, blocks,
                         detail::kScanThreads, nullptr, in.get(), out.get(), n, Affine{}, Compose{},
                         detail::Leg{first_tile, workspace_}));
    first_tile += blocks;
  }
  EXPECT_TRUE(out.holds(inclusive_on_host(values, Compose{})));
}

struct IsLow {
  __host__ __device__ bool operator()(int value) const { return value < 8; }
  __host__ __device__ bool operator()(Point point) const { return point.x < 8; }
};

template <class T>
void check_compaction(const std::vector<T>& values, Layout layout, warpwise_workspace* workspace) {
  SCOPED_TRACE(layout.describe());
  std::vector<T> expected;
  std::copy_if(values.begin(), values.end(), std::back_inserter(expected), IsLow{});
  const DeviceArray<T> in(values, layout.first_offset);
  const Output<T> out(expected.size(), layout.out_offset);
  const DeviceArray<size_t> kept(1);
  check(compact(in.get(), out.get(), kept.get(), layout.n, IsLow{}, workspace));
  EXPECT_EQ(kept.value(), expected.size());
  EXPECT_TRUE(out.holds(expected));
}

TEST_F(Templates, CompactionByAPredicateIsStable) {
  for (const Layout& layout : layouts_around({kWarpSize, detail::CompactShare<int>::kTile})) {
    check_compaction(random_values<int>(layout.n), layout, workspace_);
    check_compaction(random_values<int8_t>(layout.n), layout, workspace_);
  }
  for (const Layout& layout : layouts_around({detail::CompactShare<Point>::kTile})) {
    check_compaction(tabulate(layout.n,
                              [&](size_t i) {
                                return Point{float(random_() % 16), float(i), 0};
                              }),
                     layout, workspace_);
  }
}

}  // namespace
}  // namespace warpwise::testing
