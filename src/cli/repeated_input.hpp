// Gives every run of a program the same standard input.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <thread>

namespace warpwise::cli {

// A file is rewound. A pipe or a terminal is passed on as it comes, and remembered for the next run.
class RepeatedInput {
 public:
  explicit RepeatedInput(int source);
  ~RepeatedInput() { end_run(); }
  RepeatedInput(const RepeatedInput&) = delete;
  RepeatedInput& operator=(const RepeatedInput&) = delete;

  // A descriptor that gives the input from its start, until the next call. Throws Error.
  int from_start();

  // Stops reading the source, until the next run.
  void end_run();

 private:
  bool wait_for(int descriptor, short events) const;
  bool read_more();
  void feed(int sink);

  int source_;
  off_t start_;  // Negative if the source cannot be rewound.
  std::string seen_;
  bool ended_ = false;

  int program_end_ = -1;
  std::array<int, 2> stop_{-1, -1};  // Closing this pipe stops the feeder.
  std::thread feeder_;
};

}  // namespace warpwise::cli
