// The passes that save, poison, restore and compare memory. The GPU runs them, since a round trip to the host would
// take a hundred times longer than most kernels; they are plain C++ so that tests can run them too.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define WARPWISE_ON_GPU __device__
#else
#define WARPWISE_ON_GPU
#endif

namespace warpwise::gpu {

enum class Element : uint8_t { kByte, kWord, kFloat, kDouble };

constexpr unsigned size_of(Element element) {
  return element == Element::kByte ? 1 : element == Element::kDouble ? 8 : 4;
}

enum class Pass : uint8_t {
  kSave,       // live to saved
  kRestore,    // saved to live
  kReset,      // start to live
  kRecord,     // live to expected
  kPoison,     // Makes start differ from expected everywhere.
  kFillGuard,  // Fills start with noise.
  kCompare,
};

// A stretch of the program's memory and its copies, which may be one and the same.
struct Span {
  char* live;
  char* saved;     // As the program left it.
  char* start;     // What each replay starts from.
  char* expected;  // What the original shape makes of that.
  uint64_t bytes;
  Element element;
};

// The elements that differ from what was expected.
struct Tally {
  uint32_t poisoned = 0;  // Still hold the poison that took the place of the expected value.
  uint32_t extra = 0;     // Changed, though the original shape leaves them alone.
  uint32_t wrong = 0;
};

namespace passes {

template <class Real, class Bits>
WARPWISE_ON_GPU bool close(Bits first, Bits second, double tolerance, Real least_normal) {
  Real a, b;
  memcpy(&a, &first, sizeof a);
  memcpy(&b, &second, sizeof b);
  // Small integers look like subnormal floats, and must not pass for each other. Nor may anything pass for infinity.
  const double larger = fmax(fabs(double{a}), fabs(double{b}));
  return larger >= least_normal && larger < HUGE_VAL && fabs(double{a} - double{b}) <= tolerance * larger;
}

template <class Bits>
WARPWISE_ON_GPU bool matches(Bits actual, Bits expected, Element element, double tolerance) {
  if (actual == expected) return true;
  if constexpr (sizeof(Bits) == sizeof(double)) return close(actual, expected, tolerance, 0x1p-1022);
  if constexpr (sizeof(Bits) == sizeof(float)) {
    return element == Element::kFloat && close(actual, expected, tolerance, 0x1p-126F);
  }
  return false;
}

// Memory that did not change is not written, so that it may be read-only and does not become dirty in a cache.
template <class Bits>
WARPWISE_ON_GPU void put_back(Bits& live, Bits value) {
  if (live != value) live = value;
}

template <class Bits>
WARPWISE_ON_GPU void apply(Pass pass, const Span& span, double tolerance, unsigned first, unsigned step, Tally& tally) {
  auto* live = reinterpret_cast<Bits*>(span.live);
  auto* saved = reinterpret_cast<Bits*>(span.saved);
  auto* start = reinterpret_cast<Bits*>(span.start);
  auto* expected = reinterpret_cast<Bits*>(span.expected);
  for (uint64_t i = first; i < span.bytes / sizeof(Bits); i += step) {
    switch (pass) {
      case Pass::kSave:
        saved[i] = live[i];
        break;
      case Pass::kRestore:
        put_back(live[i], saved[i]);
        break;
      case Pass::kReset:
        put_back(live[i], start[i]);
        break;
      case Pass::kRecord:
        expected[i] = live[i];
        break;
      case Pass::kPoison:
        // 0 and 1 are the least likely to send a kernel astray, should it use them as an index or a count.
        start[i] = expected[i] != saved[i] ? saved[i] : static_cast<Bits>(saved[i] == 0);
        break;
      case Pass::kFillGuard:
        // Differs from buffer to buffer, so that copying one guard over another shows.
        start[i] = static_cast<Bits>(reinterpret_cast<uintptr_t>(live + i) * 0x9E3779B97F4A7C15 >> 56);
        break;
      case Pass::kCompare:
        if (matches(live[i], expected[i], span.element, tolerance)) break;
        if (live[i] == start[i] && start[i] != saved[i]) {
          ++tally.poisoned;
        } else {
          ++(expected[i] == start[i] ? tally.extra : tally.wrong);
        }
        break;
    }
  }
}

}  // namespace passes

// Applies the pass to the elements `first`, `first + step` and so on.
WARPWISE_ON_GPU inline Tally apply_pass(Pass pass, const Span& span, double tolerance, unsigned first, unsigned step) {
  Tally tally;
  if (span.element == Element::kByte) {
    passes::apply<uint8_t>(pass, span, tolerance, first, step, tally);
  } else if (span.element == Element::kDouble) {
    passes::apply<uint64_t>(pass, span, tolerance, first, step, tally);
  } else {
    passes::apply<uint32_t>(pass, span, tolerance, first, step, tally);
  }
  return tally;
}

}  // namespace warpwise::gpu
