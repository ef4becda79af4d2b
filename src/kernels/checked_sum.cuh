// Sums in registers that know whether they are exact.
#pragma once

namespace warpwise::kernels {

// A sum kept twice, rounded up and rounded down. The two agree only if no addition was rounded.
class CheckedSum {
 public:
  __device__ explicit CheckedSum(double first) : up_(first), down_(first) {}

  __device__ void add(double term) { add(CheckedSum(term)); }
  __device__ void add(const CheckedSum& other) {
    up_ = __dadd_ru(up_, other.up_);
    down_ = __dadd_rd(down_, other.down_);
  }
  __device__ bool is_exact() const { return up_ == down_; }
  // Rounding up gives zeros the signs that rounding to nearest does.
  __device__ double value() const { return up_; }

  template <class Real>
  __device__ Real rounded() const {
    return static_cast<Real>(up_);
  }

 private:
  double up_;
  double down_;
};

// A sum of doubles, and beside it the sum of its rounding errors, which Knuth's two-sum finds.
class CheckedPair {
 public:
  __device__ explicit CheckedPair(double first) : sum_(first), errors_(0) {}

  __device__ void add(double term) {
    const double sum = sum_ + term;
    const double taken = sum - sum_;
    errors_.add((sum_ - (sum - taken)) + (term - taken));
    sum_ = sum;
  }
  __device__ void add(const CheckedPair& other) {
    add(other.sum_);
    errors_.add(other.errors_);
  }
  __device__ bool is_exact() const { return errors_.is_exact() && isfinite(errors_.value()); }

  template <class Real>
  __device__ Real rounded() const {
    return errors_.value() == 0 ? sum_ : sum_ + errors_.value();  // Adding +0 would hide a -0.
  }

 private:
  double sum_;
  CheckedSum errors_;
};

}  // namespace warpwise::kernels
