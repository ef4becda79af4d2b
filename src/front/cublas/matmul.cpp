// cuBLASLt's product, with its epilogues. There is one algorithm, and it needs no workspace.
#include <fmt/core.h>

#include <numbers>

#include "front/cublas/descriptors.hpp"
#include "front/cublas/native_call.hpp"
#include "front/cublas/product.hpp"

namespace warpwise::cublas {
namespace {

bool is_float8(Type type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

Array laid_out(const char* name, Role role, In pointer, const Layout& layout) {
  if (layout.order > Layout::kByRows) core::unsupported("a matrix in a tiled order");
  const bool by_rows = layout.order == Layout::kByRows;
  const Index line = by_rows ? layout.columns : layout.rows;
  if (layout.ld < line || layout.rows < 0 || layout.columns < 0 || layout.batch < 0) {
    core::misuse(core::Status::kInvalidValue,
                 fmt::format("is given a layout for `{}` of {} x {} with a leading dimension of {}", name, layout.rows,
                             layout.columns, layout.ld),
                 "a layout goes by columns unless its order is set, and describes the matrix before it is transposed");
  }
  Array array{name, role, pointer, layout.type, layout.rows, layout.columns, 1, layout.ld};
  if (by_rows) std::swap(array.row_step, array.column_step);
  array.batch = {layout.batch, layout.of_pointers != 0 ? 0 : layout.stride, layout.of_pointers != 0};
  return array;
}

// The descriptors of one product, which must agree.
struct Problem {
  Problem(Matmul* operation, Layout* a, Layout* b, Layout* c, Layout* d)
      : operation(valid(operation)), a(valid(a)), b(valid(b)), c(valid(c)), d(valid(d)) {
    require_choice("transa", static_cast<int>(operation->op_a), 3);
    require_choice("transb", static_cast<int>(operation->op_b), 3);
    const auto size = [](const Layout* layout, Op op) {
      return op == Op::kPlain ? std::pair(layout->rows, layout->columns) : std::pair(layout->columns, layout->rows);
    };
    const auto [m, k] = size(a, operation->op_a);
    const auto [depth, n] = size(b, operation->op_b);
    if (depth != k || d->rows != m || d->columns != n || c->rows != m || c->columns != n) {
      core::misuse(core::Status::kInvalidValue,
                   fmt::format("is to multiply {} x {} by {} x {}, with `C` of {} x {} and `D` of {} x {}", m, k, depth,
                               n, c->rows, c->columns, d->rows, d->columns),
                   "a layout describes the matrix before it is transposed");
    }
    core::require(a->batch == d->batch && b->batch == d->batch && c->batch == d->batch,
                  "is given layouts with different batch counts");
    for (const auto& [name, layout] : {std::pair("A", a), {"B", b}, {"C", c}, {"D", d}})
      laid_out(name, Role::kInput, nullptr, *layout);
    product = {m, n, narrow(k), d->batch, computation.precision, 0, 0, operation->op_a, operation->op_b};
  }

  bool supported() const {
    if (is_float8(a.type)) return is_float8(b.type) && computation.precision == kS;
    const bool narrows_integers = a.type == CUDA_R_8I && d.type == CUDA_R_8I && operation.scale_type == kS;
    const bool scalars_fit = operation.scale_type == computation.scalars || a.type == CUDA_R_8I ||
                             (operation.scale_type == kS && computation.scalars == CUDA_R_16F);
    return a.type == b.type && c.type == d.type && scalars_fit && (computation.supported || narrows_integers);
  }

  const Matmul operation;
  const Layout a, b, c, d;
  const Computation computation{operation.compute_type, a.type, d.type};
  Product product;
};

// The approximation by tanh that cuBLASLt documents, or its derivative.
double gelu(double x, bool derivative) {
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi, kCubic = 0.044715;
  const double t = std::tanh(kScale * (x + kCubic * x * x * x));
  return derivative ? 0.5 * (1 + t) + 0.5 * x * (1 - t * t) * kScale * (1 + 3 * kCubic * x * x) : 0.5 * x * (1 + t);
}

// One product with all that is done to its sums.
class Fused {
 public:
  Fused(Task& task, const Problem& problem, In alpha, In a, In b, In beta, In c, Out d)
      : product_(problem.product), epilogue_(problem.operation.epilogue) {
    const Matmul& operation = problem.operation;
    add_scalars(task, operation, alpha, beta);
    product_.a = task.array(laid_out("A", has(kSumOfA) ? Role::kInput : Role::kFactor, a, problem.a));
    product_.b = task.array(laid_out("B", has(kSumOfB) ? Role::kInput : Role::kFactor, b, problem.b));
    c_ = task.array(laid_out("C", Role::kAddend, c, problem.c));
    d_ = task.array(laid_out("D", Role::kOutput, d, problem.d));
    add_bias(task, problem);
    add_auxiliary(task, problem);
    const auto single = [&](const char* name, In pointer, Role role = Role::kInput) {
      return task.array({name, role, pointer, kS, pointer != nullptr ? 1 : 0});
    };
    scales_ = {single("A scale", operation.a_scale), single("B scale", operation.b_scale),
               single("C scale", operation.c_scale), single("D scale", operation.d_scale)};
    maximum_ = single("D amax", operation.d_maximum, Role::kOutput);
  }

  void operator()(const Frame& frame) const {
    std::atomic<double> largest = 0;
    product_.compute(frame, [&](Index item) { return finish_for(frame, item, largest); });
    if (frame.at(maximum_) != nullptr) frame.matrix(maximum_).set(0, 0, largest.load());
    for (Index item = 0; item < product_.batch && has(kBiasGradient | kSumOfA | kSumOfB); ++item)
      add_up_rows(frame, item);
  }

 private:
  bool has(int bits) const { return (epilogue_ & bits) != 0; }

  // Each is a vector with a value for each row of D, whose step is 0 if it is a scalar.
  void add_scalars(Task& task, const Matmul& operation, In alpha, In beta) {
    require_choice("the pointer mode", operation.pointer_mode, 5);
    const Type type = operation.scale_type;
    const Value zero = 0;
    vectors_ = {operation.pointer_mode >= Matmul::kVectors, operation.pointer_mode == Matmul::kVectors};
    const Batch batch{product_.batch, operation.alpha_stride};
    alpha_ = vectors_[0] ? task.array({"alpha", Role::kInput, alpha, type, product_.m, 1, 1, 0, batch})
                         : task.alpha(task.scalar("alpha", alpha, type));
    if (operation.pointer_mode == Matmul::kAlphaVectorNoBeta) beta = &zero;
    beta_ = vectors_[1] ? task.array({"beta", Role::kInput, beta, type, product_.m})
                        : task.beta(task.scalar("beta", beta, type));
  }

  void add_bias(Task& task, const Problem& problem) {
    const Matmul& operation = problem.operation;
    const bool used = has(kBias | kBiasGradient | kSumOfA | kSumOfB);
    core::require(!used || operation.bias != nullptr, "has an epilogue with a bias, but no bias pointer");
    core::require(used || operation.bias == nullptr, "has a bias pointer, but an epilogue without a bias");
    Type type = problem.d.type == CUDA_R_8I ? kS : is_float8(problem.d.type) ? problem.c.type : problem.d.type;
    if (is_float8(problem.a.type) && type == kS) type = CUDA_R_16BF;
    if (operation.bias_type != Matmul::kDefaultType) type = static_cast<Type>(operation.bias_type);
    const Index length = !used ? 0 : has(kSumOfB) ? product_.n : product_.m;
    bias_ = task.array({"bias",
                        has(kBias) ? Role::kInput : Role::kOutput,
                        operation.bias,
                        used ? type : kS,
                        length,
                        1,
                        1,
                        0,
                        {product_.batch, operation.bias_stride}});
  }

  // For ReLU it holds a bit for each element, and its strides count bits.
  void add_auxiliary(Task& task, const Problem& problem) {
    const Matmul& operation = problem.operation;
    if (!has(kAuxiliary)) return void(auxiliary_ = task.array({}));
    core::require(operation.auxiliary != nullptr, "has an epilogue with an auxiliary matrix, but no pointer to it");
    require_at_least("the auxiliary matrix's leading dimension", operation.auxiliary_ld, product_.m);
    const Index packed = has(kRelu | kReluGradient) ? 8 : 1;
    const Type given =
        operation.auxiliary_type != Matmul::kDefaultType ? static_cast<Type>(operation.auxiliary_type) : problem.d.type;
    auxiliary_ = task.array({"aux",
                             has(kReluGradient | kGeluGradient) ? Role::kInput : Role::kOutput,
                             operation.auxiliary,
                             packed > 1 ? CUDA_R_8U : given,
                             (product_.m + packed - 1) / packed,
                             product_.n,
                             1,
                             operation.auxiliary_ld / packed,
                             {product_.batch, operation.auxiliary_stride / packed}});
  }

  Value activate(Value value, const Matrix& auxiliary, Index row, Index column) const {
    const double x = value.real();
    if (has(kGeluGradient)) return x * gelu(auxiliary.get(row, column).real(), true);
    if (has(kGelu) && has(kAuxiliary)) auxiliary.set(row, column, x);
    if (has(kGelu)) return gelu(x, false);
    if (has(kAuxiliary)) {
      std::byte& bits = auxiliary.data[row / 8 + column * auxiliary.column_step];
      const std::byte bit = std::byte{1} << row % 8;
      if (has(kReluGradient)) return (bits & bit) != std::byte{} ? x : 0;
      bits = (row % 8 == 0 ? std::byte{} : bits) | (x >= 0 ? bit : std::byte{});
    }
    return has(kRelu) ? std::max(x, 0.0) : value;
  }

  Product::Finish finish_for(const Frame& frame, Index item, std::atomic<double>& largest) const {
    const auto scale = [&](size_t i) { return frame.at(scales_[i]) != nullptr ? frame.value(scales_[i]).real() : 1; };
    Matrix alpha = frame.matrix(alpha_, item), beta = frame.matrix(beta_);
    alpha.row_step = vectors_[0] ? 1 : 0;
    beta.row_step = vectors_[1] ? 1 : 0;
    return [=, this, &largest, c = frame.matrix(c_, item), d = frame.matrix(d_, item), bias = frame.matrix(bias_, item),
            auxiliary = frame.matrix(auxiliary_, item), by_sum = scale(0) * scale(1), by_c = scale(2), by_d = scale(3),
            measures = frame.at(maximum_) != nullptr](Index row, Index column, Value sum) {
      Value value = alpha.get(row) * sum * by_sum;
      if (beta.get(row) != 0.0) value += beta.get(row) * c.get(row, column) * by_c;
      if (has(kBias)) value += bias.get(row);
      value = activate(value, auxiliary, row, column);
      double seen = largest;
      while (measures && std::abs(value) > seen && !largest.compare_exchange_weak(seen, std::abs(value))) continue;
      d.set(row, column, value * by_d);
    };
  }

  void add_up_rows(const Frame& frame, Index item) const {
    const Matrix terms = has(kSumOfA)   ? frame.matrix(product_.a, item, product_.op_a)
                         : has(kSumOfB) ? frame.matrix(product_.b, item, product_.op_b).transposed()
                                        : frame.matrix(d_, item);
    std::vector<Value> sums(has(kSumOfB) ? product_.n : product_.m);
    for (Index column = 0; column < (has(kBiasGradient) ? product_.n : product_.k); ++column) {
      for (Index row = 0; row < std::ssize(sums); ++row) sums[row] += terms.get(row, column);
    }
    for (Index row = 0; row < std::ssize(sums); ++row) frame.matrix(bias_, item).set(row, 0, sums[row]);
  }

  Product product_;
  int epilogue_;
  Slot alpha_ = 0, beta_ = 0, c_ = 0, d_ = 0, bias_ = 0, auxiliary_ = 0, maximum_ = 0;
  std::array<Slot, 4> scales_{};   // Of A, B, C and D.
  std::array<bool, 2> vectors_{};  // Whether alpha and beta are.
};

void matmul(Routine& r, Matmul* operation, In alpha, In a, Layout* a_layout, In b, Layout* b_layout, In beta, In c,
            Layout* c_layout, Out d, Layout* d_layout, In /*algorithm*/, In /*workspace*/, size_t /*size*/, In stream) {
  const Problem problem(operation, a_layout, b_layout, c_layout != nullptr ? c_layout : d_layout, d_layout);
  if (!problem.supported()) {
    core::misuse(core::Status::kNotSupported,
                 "is given types of matrices, scalars and computation that do not go together",
                 "cuBLASLt's manual lists the combinations under cublasLtMatmul");
  }
  if (problem.product.m == 0 || problem.product.n == 0 || problem.product.batch == 0) return;
  Task task(r.call, stream, operation->pointer_mode == Matmul::kDevice);
  task.submit(problem.product.operations(), problem.computation.arithmetic,
              Fused(task, problem, alpha, a, b, beta, c, d));
}

// A cublasLtMatmulHeuristicResult_t.
struct Suggestion {
  std::array<uint64_t, 8> algorithm{};
  size_t workspace_bytes = 0;
  int status = 0;
  float waves = 1;
  std::array<int, 4> reserved{};
};

// Programs ask in order to learn what is supported, so that is no mistake.
void check_algorithm(Routine& /*r*/, Matmul* operation, Layout* a, Layout* b, Layout* c, Layout* d, In /*algorithm*/,
                     Suggestion* result) {
  if (!Problem(operation, a, b, c != nullptr ? c : d, d).supported()) core::fail(core::Status::kNotSupported);
  core::given(result) = {};
}

void suggest(Routine& r, Matmul* operation, Layout* a, Layout* b, Layout* c, Layout* d, Preference* preference,
             int requested, Suggestion* results, int* count) {
  valid(preference);
  require_at_least("requestedAlgoCount", requested, 1);
  core::given(count) = 0;
  check_algorithm(r, operation, a, b, c, d, nullptr, results);
  *count = 1;
}

}  // namespace

WARPWISE_FORM(LtMatmul, false, matmul)
WARPWISE_FORM(LtMatmulAlgoCheck, false, check_algorithm)
WARPWISE_FORM(LtMatmulAlgoGetHeuristic, false, suggest)

}  // namespace warpwise::cublas
