#include "cli/repeated_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>

#include "cli/error.hpp"
#include "gpu/signals_blocked.hpp"

namespace warpwise::cli {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(std::string("cannot make a pipe: ") + std::strerror(errno));
  return ends;
}

}  // namespace

RepeatedInput::RepeatedInput(int source) : source_(source), start_(lseek(source, 0, SEEK_CUR)) {}

int RepeatedInput::from_start() {
  if (start_ >= 0) {
    lseek(source_, start_, SEEK_SET);
    return source_;
  }
  end_run();
  stop_ = make_pipe();
  const std::array<int, 2> ends = make_pipe();
  program_end_ = ends[0];
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  const gpu::SignalsBlocked for_the_feeder;
  feeder_ = std::thread([this, sink = ends[1]] {
    feed(sink);
    close(sink);
  });
  return program_end_;
}

void RepeatedInput::end_run() {
  if (!feeder_.joinable()) return;
  close(stop_[1]);
  feeder_.join();
  close(stop_[0]);
  close(program_end_);
}

// Returns false when told to stop.
bool RepeatedInput::wait_for(int descriptor, short events) const {
  std::array<pollfd, 2> watched{{{descriptor, events}, {stop_[0], POLLIN}}};
  return poll(watched.data(), watched.size(), -1) > 0 && watched[1].revents == 0;
}

bool RepeatedInput::read_more() {
  if (ended_ || !wait_for(source_, POLLIN)) return false;
  std::string chunk(kChunkBytes, '\0');
  const ssize_t size = read(source_, chunk.data(), chunk.size());
  ended_ = size <= 0;
  if (!ended_) seen_.append(chunk, 0, size);
  return !ended_;
}

void RepeatedInput::feed(int sink) {
  for (size_t sent = 0; (sent < seen_.size() || read_more()) && wait_for(sink, POLLOUT);) {
    sent += std::max<ssize_t>(0, write(sink, seen_.data() + sent, seen_.size() - sent));
  }
}

}  // namespace warpwise::cli
