// Several small programs in one file, chosen by name. Their mistakes are absent with -DFIXED.
#pragma once

#include <cstdio>
#include <cstring>
#include <type_traits>

#ifdef FIXED
constexpr bool kFixed = true;
#else
constexpr bool kFixed = false;
#endif

// The first type in the fixed build, and the second in the faulty one.
template <class Right, class Wrong>
using FixedOr = std::conditional_t<kFixed, Right, Wrong>;

inline int failures = 0;

inline bool expect(bool holds, const char* claim, int line) {
  if (!holds) std::printf("line %d: expected %s\n", line, claim);
  failures += !holds;
  return holds;
}

#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)

struct Case {
  Case(const char* file, const char* name, void (*run)()) : file(file), name(name), run(run), next(all) { all = this; }

  const char *file, *name;
  void (*run)();
  const Case* next;
  static inline const Case* all = nullptr;
};

#define CASE(name)                                     \
  void run_##name();                                   \
  const Case case_##name(__FILE__, #name, run_##name); \
  void run_##name()

inline void run_case(const char* file, const char* name) {
  for (const Case* known = Case::all; known != nullptr; known = known->next) {
    if (std::strcmp(known->file, file) == 0 && std::strcmp(known->name, name) == 0) return known->run();
  }
  std::printf("there is no case `%s`\n", name);
  ++failures;
}

inline int status_of_case() {
  EXPECT(cudaGetLastError() == cudaSuccess);
  return failures == 0 ? 0 : 2;
}
