// The conversation between `warpwise tune` and a program that has stopped at a launch.
//
// The environment names a socket and the launches to stop at. At each, the program connects, sends the launch's key
// and answers requests. When the link closes it restores its memory and goes on. Both ends are one build on one
// machine, so messages are plain structs.
#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "gpu/search/bench.hpp"

namespace warpwise::gpu {

inline constexpr const char* kSocketVariable = "WARPWISE_REPLAY_SOCKET";
inline constexpr const char* kStopsVariable = "WARPWISE_REPLAY_STOPS";  // Keys, separated by spaces.

struct ReplayOptions {
  double tolerance = 0;  // Relative.
  bool cold_cache = false;
};

struct Request {
  enum class Kind : uint8_t { kPrepare, kPoison, kVerify, kTime, kClock };

  Kind kind = Kind::kPrepare;
  ReplayOptions options;  // For kPrepare.
  size_t suspect = 0;     // For kPoison.
  Shape shape;            // For kVerify and kTime.
};

struct Reply {
  Trial trial;
  double clock_ratio = 1;
  bool sees_output = false;
  std::array<char, 256> obstacle{};  // If this is not empty, the rest is.

  // For kPrepare.
  Shape original;
  ShapeLimits limits;
  size_t suspects = 0;
};

// A local socket. These throw std::system_error when the system has none to give.
class Link {
 public:
  static Link listen();
  static Link connect(const std::string& name);

  Link(Link&& other) noexcept : socket_(std::exchange(other.socket_, -1)) {}
  Link& operator=(Link&& other) noexcept {
    std::swap(socket_, other.socket_);
    return *this;
  }
  ~Link();

  std::string name() const;
  std::optional<Link> accept() const;  // Only from the same user.

  // Whether accept() or receive() would return at once.
  bool ready_within(std::chrono::milliseconds patience) const;

  // If the other end has gone, the next receive() says so.
  template <class Message>
  void send(const Message& message) const {
    static_assert(std::is_trivially_copyable_v<Message>);
    send_bytes(&message, sizeof message);
  }

  template <class Message>
  std::optional<Message> receive() const {
    Message message{};
    return receive_bytes(&message, sizeof message) ? std::optional(message) : std::nullopt;
  }

 private:
  explicit Link(int socket);
  void send_bytes(const void* bytes, size_t size) const;
  bool receive_bytes(void* bytes, size_t size) const;

  int socket_;
};

}  // namespace warpwise::gpu
