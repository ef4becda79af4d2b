#include "gpu/replay/link.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <system_error>

namespace warpwise::gpu {
namespace {

// The name is abstract: it follows a zero byte, and leaves no file behind.
constexpr socklen_t kNameOffset = offsetof(sockaddr_un, sun_path) + 1;

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot link the program to warpwise");
  return result;
}

int new_socket() { return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0); }

}  // namespace

Link::Link(int socket) : socket_(checked(socket)) {}

Link::~Link() {
  if (socket_ >= 0) close(socket_);
}

Link Link::listen() {
  Link link(new_socket());
  const sockaddr unnamed{.sa_family = AF_UNIX};  // The system then picks a free name.
  checked(bind(link.socket_, &unnamed, sizeof unnamed.sa_family));
  checked(::listen(link.socket_, SOMAXCONN));
  return link;
}

Link Link::connect(const std::string& name) {
  Link link(new_socket());
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  checked(::connect(link.socket_, reinterpret_cast<const sockaddr*>(&address), kNameOffset + length));
  return link;
}

std::string Link::name() const {
  sockaddr_un address{};
  socklen_t size = sizeof address;
  checked(getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size));
  return {address.sun_path + 1, size - kNameOffset};
}

std::optional<Link> Link::accept() const {
  Link link(accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t size = sizeof peer;
  checked(getsockopt(link.socket_, SOL_SOCKET, SO_PEERCRED, &peer, &size));
  return peer.uid == geteuid() ? std::optional(std::move(link)) : std::nullopt;
}

bool Link::ready_within(std::chrono::milliseconds patience) const {
  pollfd readable{.fd = socket_, .events = POLLIN};
  return poll(&readable, 1, static_cast<int>(patience.count())) > 0;
}

void Link::send_bytes(const void* bytes, size_t size) const {
  TEMP_FAILURE_RETRY(::send(socket_, bytes, size, MSG_NOSIGNAL));
}

bool Link::receive_bytes(void* bytes, size_t size) const {
  return TEMP_FAILURE_RETRY(recv(socket_, bytes, size, 0)) == static_cast<ssize_t>(size);
}

}  // namespace warpwise::gpu
