#pragma once

#include <stdexcept>
#include <string>

#include "report/report.hpp"

namespace warpwise::cli {

inline constexpr int kFoundError = 1;
inline constexpr int kTimedOut = 124;
inline constexpr int kCannotDoJob = 125;
inline constexpr int kSignalled = 128;  // Plus the signal's number.

// Warpwise cannot do its job. `main` prints it and exits with kCannotDoJob.
struct Error : std::runtime_error {
  explicit Error(report::Failure failure) : std::runtime_error(failure.message), failure(std::move(failure)) {}
  explicit Error(std::string message, std::string help = "")
      : Error(report::Failure{.message = std::move(message), .help = std::move(help)}) {}

  report::Failure failure;
};

// A signal asked warpwise to end before there was anything to report.
struct Interrupted {
  int signal;
};

}  // namespace warpwise::cli
