// Each signal is gathered into complex doubles, transformed along one axis after another, and scattered. All are
// gathered before any is scattered, so that the output may lie on the input in any way.
#include "front/cufft/transform.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <kissfft/kissfft.hh>
#include <numbers>

#include "core/error.hpp"

namespace warpwise::cufft {
namespace {

using Complex = std::complex<double>;
using Signal = std::vector<Complex>;

bool has_large_factor(uint64_t n) {
  constexpr uint64_t kLargestCheapFactor = 61;
  for (uint64_t factor = 2; factor <= kLargestCheapFactor; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n > 1;
}

// KissFFT takes time in proportion to a prime factor, so such lengths become a convolution (Bluestein's algorithm).
class LineTransform {
 public:
  LineTransform(uint64_t n, bool inverse)
      : size_(has_large_factor(n) ? std::bit_ceil(2 * n) : n), fft_(size_, inverse), result_(size_) {
    if (size_ == n) return;
    Signal filter(size_);
    for (uint64_t i = 0; i < n; ++i) {
      const auto turns = static_cast<double>(static_cast<unsigned __int128>(i) * i % (2 * n)) / n;
      chirp_.push_back(std::polar(1.0, (inverse ? 1 : -1) * std::numbers::pi * turns));
      filter[i] = filter[(size_ - i) % size_] = std::conj(chirp_[i]) / static_cast<double>(size_);
    }
    fft_.transform(filter.data(), result_.data());
    spectrum_ = result_;
  }

  // The result lasts until the next call.
  const Signal& operator()(Signal& line) {
    for (size_t i = 0; i < chirp_.size(); ++i) line[i] *= chirp_[i];
    line.resize(size_);
    if (size_ == 1) return line;
    fft_.transform(line.data(), result_.data());
    if (chirp_.empty()) return result_;
    for (size_t i = 0; i < size_; ++i) line[i] = std::conj(result_[i] * spectrum_[i]);
    fft_.transform(line.data(), result_.data());
    for (size_t i = 0; i < chirp_.size(); ++i) result_[i] = std::conj(result_[i]) * chirp_[i];
    return result_;
  }

 private:
  uint64_t size_;
  kissfft<double> fft_;
  Signal result_, chirp_, spectrum_;
};

// The input or the output. Its axes start with the fastest, and end with the batch.
struct Side {
  Side(const Transform& transform, const Embedding& embedding, bool real, bool in_place)
      : real(real), doubles(transform.doubles) {
    const std::vector<int64_t>& sizes = transform.sizes;
    const int64_t half = sizes.back() / 2 + 1;
    const int64_t line = real || transform.kind == Kind::kComplex ? sizes.back() : half;
    const bool basic = embedding.sizes.empty();
    uint64_t stride = element_bytes() * (basic ? 1 : embedding.stride);
    for (size_t axis = sizes.size(); axis-- > 0;) {
      const uint64_t count = axes.empty() ? line : sizes[axis];
      const uint64_t room = !basic ? embedding.sizes[axis] : axes.empty() && real && in_place ? 2 * half : count;
      axes.push_back({count, std::exchange(stride, stride * room)});
    }
    axes.push_back({uint64_t(transform.batch), basic ? stride : embedding.distance * element_bytes()});
  }

  uint64_t element_bytes() const { return (doubles ? sizeof(double) : sizeof(float)) * (real ? 1 : 2); }
  uint64_t lines() const {
    uint64_t count = 1;
    for (size_t axis = 1; axis < axes.size(); ++axis) count *= axes[axis].count;
    return count;
  }
  // Calls `visit` with each element's bytes and its place in `work`, whose lines have `width` elements.
  template <class Visit>
  void each_element(void* memory, Signal& work, uint64_t width, Visit visit) const {
    for (uint64_t line = 0, count = lines(); line < count; ++line) {
      auto* first = static_cast<std::byte*>(memory);
      for (uint64_t axis = 1, rest = line; axis < axes.size(); rest /= axes[axis++].count)
        first += rest % axes[axis].count * axes[axis].stride_bytes;
      for (uint64_t i = 0; i < axes[0].count; ++i) visit(first + i * axes[0].stride_bytes, work[line * width + i]);
    }
  }
  template <class Real>
  void move(void* memory, Signal& work, uint64_t width, bool out) const {
    each_element(memory, work, width, [&, size = element_bytes()](std::byte* bytes, Complex& value) {
      std::complex<Real> element(value);
      out ? std::memcpy(bytes, &element, size) : std::memcpy(static_cast<void*>(&element), bytes, size);
      value = element;
    });
  }
  void move(void* memory, Signal& work, uint64_t width, bool out) const {
    doubles ? move<double>(memory, work, width, out) : move<float>(memory, work, width, out);
  }

  bool real, doubles;
  std::vector<core::Axis> axes;
};

// Transforms the lines of `n` elements that lie `step` apart, in the first `used` of each `width` columns. With
// `mirrors`, the second half of each line is the conjugate of the first.
void transform_axis(const core::LibraryRun& run, Signal& work, uint64_t n, uint64_t step, uint64_t width, uint64_t used,
                    bool inverse, bool mirrors) {
  const uint64_t lines = work.size() / n, shares = std::min<uint64_t>(lines, run.threads());
  run.in_parallel(shares, [&](uint64_t share) {
    LineTransform transform(n, inverse);
    Signal line;
    for (uint64_t index = lines * share / shares; index < lines * (share + 1) / shares; ++index) {
      if (index % step % width >= used) continue;
      Complex* first = &work[index / step * step * n + index % step];
      line.resize(n);
      for (uint64_t i = 0; i < n; ++i) line[i] = mirrors && 2 * i > n ? std::conj(line[n - i]) : first[i * step];
      const Signal& result = transform(line);
      for (uint64_t i = 0; i < n; ++i) first[i * step] = result[i];
    }
  });
}

}  // namespace

core::LibraryCall command_for(const Transform& transform, const void* input, void* output, bool inverse) {
  using Access = core::LibraryOperand::Access;
  const Kind kind = transform.kind;
  const Side from(transform, transform.input, kind == Kind::kFromReal, input == output);
  const Side to(transform, transform.output, kind == Kind::kToReal, input == output);
  const uint64_t width = transform.sizes.back(), used = std::min(from.axes[0].count, to.axes[0].count);
  const auto compute = [=](const core::LibraryRun& run) {
    Signal work(from.lines() * width);
    from.move(run.pointers[0], work, width, false);
    if (kind != Kind::kToReal) transform_axis(run, work, width, 1, width, used, inverse, false);
    for (uint64_t axis = 1, step = width; axis + 1 < from.axes.size(); step *= from.axes[axis++].count)
      transform_axis(run, work, from.axes[axis].count, step, width, used, inverse, false);
    if (kind == Kind::kToReal) transform_axis(run, work, width, 1, width, used, inverse, true);
    to.move(run.pointers[1], work, width, true);
  };
  const double points = static_cast<double>(from.lines()) * width;
  return {.operands = {{"idata", Access::kRead, core::address_of(input), from.element_bytes(), from.axes},
                       {"odata", Access::kWrite, core::address_of(output), to.element_bytes(), to.axes}},
          .compute = compute,
          .operations = (kind == Kind::kComplex ? 5 : 2.5) * points * std::log2(points / transform.batch),
          .arithmetic = transform.doubles ? core::Arithmetic::kDouble : core::Arithmetic::kSingle};
}

}  // namespace warpwise::cufft
