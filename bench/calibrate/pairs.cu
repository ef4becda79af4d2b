// Kernels before and after following a piece of advice. A case is named KIND/NAME/before or KIND/NAME/after.
#include "cases.cuh"
#include "pairs/accesses.cuh"
#include "pairs/product.cuh"
#include "pairs/work.cuh"

namespace {

std::vector<Case> cases;

void pair(const std::string& name, const std::function<void()>& before, const std::function<void()>& after) {
  cases.push_back({name + "/before", before});
  cases.push_back({name + "/after", after});
}

void add_products(const float* x, const float* y, float* out) {
  constexpr int kSide = 1024, kDepth = 128;
  const auto product = [=](auto kernel, unsigned tile, unsigned threads) {
    return launch(kernel, {kSide / tile, kSide / tile}, {threads, threads}, kSide, kDepth, x, y, out);
  };
  pair("uncoalesced/product", product(product_naive<false>, 32, 32), product(product_naive<true>, 32, 32));
  pair("low-reuse/product", product(product_naive<true>, 32, 32), product(product_tiled, 32, 32));
  pair("low-reuse/tiled_product", product(product_tiled, 32, 32), product(product_registers, 64, 16));
}

void add_accesses(const float* x, const float* y, float* out) {
  pair("uncoalesced/chunks", launch(scale_chunks<false>, 512, 256, x, out, 16),
       launch(scale_chunks<true>, 512, 256, x, out, 16));
  pair("uncoalesced/structures", launch(move_bodies<false>, 2048, 256, out, kMega / 2),
       launch(move_bodies<true>, 2048, 256, out, kMega / 2));
  const auto transpose = [=](auto kernel) { return launch(kernel, {48, 48}, {32, 8}, x, out, 1536); };
  pair("uncoalesced/transpose", transpose(transpose_directly), transpose(transpose_by_tiles<1>));
  pair("bank-conflict/transpose", transpose(transpose_by_tiles<0>), transpose(transpose_by_tiles<1>));
  pair("bank-conflict/wide", launch(sum_rows_by_fours<0>, 2048, 128, out),
       launch(sum_rows_by_fours<4>, 2048, 128, out));
  pair("bank-conflict/one_row", launch(sum_columns<false>, 4096, 256, out), launch(sum_columns<true>, 4096, 256, out));
  pair("constant-serialized/lanes", launch(weigh_lanes<false>, 2048, 256, x, out),
       launch(weigh_lanes<true>, 2048, 256, x, out));
  pair("constant-serialized/bytes", launch(translate_bytes<false>, 2048, 256, x, out),
       launch(translate_bytes<true>, 2048, 256, x, out));
  pair("narrow-access/bytes", launch(average<unsigned char, 1>, 16384, 256, x, y, out),
       launch(average<unsigned char, 16>, 1024, 256, x, y, out));
  pair("narrow-access/shorts", launch(average<short, 1>, 16384, 256, x, y, out),
       launch(average<short, 8>, 2048, 256, x, y, out));
  pair("narrow-access/floats", launch(average<float, 1>, 8192, 256, x, y, out),
       launch(average<float, 4>, 2048, 256, x, y, out));
  pair("bank-conflict/atomics", launch(sum_in_shared<false>, 1056, 256, x, out),
       launch(sum_in_shared<true>, 1056, 256, x, out));
  pair("low-reuse/filter", launch(filter_columns<1>, {32, 128}, {32, 16}, x, out, 1024),
       launch(filter_columns<4>, {32, 32}, {32, 16}, x, out, 1024));
  const auto* points = reinterpret_cast<const float4*>(x);
  pair("low-reuse/points", launch(nearest_point<1>, 1056, 256, points, out, 256),
       launch(nearest_point<4>, 264, 256, points, out, 256));
}

void add_shapes(const float* x, const float* y, float* out) {
  pair("partial-warp/16", launch(churn_each, 4224, 16, out, 256), launch(churn_each, 2112, 32, out, 256));
  pair("partial-warp/40", launch(churn_each, 4224, 40, out, 128), launch(churn_each, 2640, 64, out, 128));
  const auto add = [=](unsigned threads) { return launch(add_arrays, kMega / threads, threads, x, y, out); };
  pair("small-blocks/32", add(32), add(256));
  pair("small-blocks/64", add(64), add(256));
  const auto exchange = [=](size_t bytes) { return [=] { exchange_neighbours<<<16384, 128, bytes>>>(x, out); }; };
  pair("low-occupancy/shared", exchange(48 << 10), exchange(24 << 10));
  pair("low-occupancy/grid", launch(double_all, 8, 256, x, out, unsigned{kMega}),
       launch(double_all, 1056, 256, x, out, unsigned{kMega}));
  pair("tail/grid_stride", launch(churn_all, 140, 1024, out, 132U * 140 * 64, 16),
       launch(churn_all, 132, 1024, out, 132U * 140 * 64, 16));
  pair("tail/large_blocks", launch(churn_each, 136, 1024, out, 256), launch(churn_each, 1088, 128, out, 256));
}

void add_work(const float* x, float* out) {
  pair("divergence/sides", launch(take_sides<1>, 1056, 256, out, 128), launch(take_sides<32>, 1056, 256, out, 128));
  pair("divergence/trips", launch(uneven_items<false>, 1056, 256, out, 256),
       launch(uneven_items<true>, 1056, 256, out, 256));
  pair("spill/bounds", launch(mix_state<8>, 1056, 256, out, 8), launch(mix_state<4>, 1056, 256, out, 8));
  pair("spill/array", launch(smooth_window<false>, 1056, 256, out, 2), launch(smooth_window<true>, 1056, 256, out, 2));
  pair("spill/table", launch(count_digits<false>, 1056, 256, out), launch(count_digits<true>, 1056, 256, out));
  pair("slow-double/function", launch(activate<double>, 4096, 256, x, out), launch(activate<float>, 4096, 256, x, out));
  pair("slow-double/literals", launch(damp<double>, 1056, 256, out, 32), launch(damp<float>, 1056, 256, out, 32));
}

void add_indirect(const unsigned* scrambled, const unsigned* sorted, const float* x, float* out) {
  pair("uncoalesced/indices", launch(look_up, 4096, 256, scrambled, x, out),
       launch(look_up, 4096, 256, sorted, x, out));
  pair("low-occupancy/registers", launch(follow_links<1>, 1056, 256, scrambled, x, out),
       launch(follow_links<4>, 1056, 256, scrambled, x, out));
}

}  // namespace

int main(int argc, char** argv) {
  const Buffer<float> x(4 * kMega), y(4 * kMega), out(4 * kMega);
  add_products(x, y, out);
  add_accesses(x, y, out);
  add_shapes(x, y, out);
  add_work(x, out);
  const Buffer<unsigned> scrambled(kMega, [](unsigned i) { return scramble(i) % kMega; }),
      sorted(kMega, [](unsigned i) { return i; });
  add_indirect(scrambled, sorted, x, out);
  return run_cases(cases, argc, argv);
}
