#include "gpu/replay/server.hpp"

#include <cstdlib>
#include <sstream>

#include "gpu/replay/link.hpp"
#include "gpu/replay/verifier.hpp"

namespace warpwise::gpu {
namespace {

class Session {
 public:
  explicit Session(const ReplayServer::Pause& pause) : pause_(pause) {}

  Reply answer(const Request& request) {
    Reply reply;
    switch (request.kind) {
      case Request::Kind::kPrepare:
        launch_ = pause_();
        options_ = request.options;
        verifier_.emplace(*launch_, options_.tolerance);
        reply = {.original = launch_->shape(), .limits = launch_->limits(), .suspects = verifier_->suspects()};
        break;
      case Request::Kind::kPoison:
        reply.trial.verdict = verifier_->try_poison(request.suspect);
        break;
      case Request::Kind::kVerify:
        reply.trial = verifier_->verify(request.shape);
        break;
      case Request::Kind::kTime:
        reply.trial = verifier_->time(request.shape, options_.cold_cache);
        break;
      case Request::Kind::kClock:
        reply.clock_ratio = launch_->clock_ratio();
        break;
    }
    reply.sees_output = verifier_->sees_output();
    return reply;
  }

  void end() {
    if (verifier_) verifier_->restore();
  }

 private:
  const ReplayServer::Pause& pause_;
  std::unique_ptr<PausedLaunch> launch_;
  ReplayOptions options_;
  std::optional<Verifier> verifier_;
};

// Returns whether the program can go on.
bool converse(const Link& link, const ReplayServer::Pause& pause) {
  try {
    Session session(pause);
    while (const auto request = link.receive<Request>()) {
      const Reply reply = session.answer(*request);
      link.send(reply);
      if (reply.trial.verdict == Verdict::kFaults) return false;
    }
    session.end();
    return true;
  } catch (const std::exception& error) {
    const bool explained = dynamic_cast<const Obstacle*>(&error) != nullptr;
    const std::string text = (explained ? "" : "replaying it failed with ") + std::string(error.what());
    Reply reply;
    text.copy(reply.obstacle.data(), reply.obstacle.size() - 1);
    link.send(reply);
    return false;
  }
}

}  // namespace

std::optional<ReplayServer> ReplayServer::from_environment() {
  const char* socket = std::getenv(kSocketVariable);
  const char* stops = std::getenv(kStopsVariable);
  if (socket == nullptr || stops == nullptr) return std::nullopt;
  ReplayServer server;
  server.socket_ = socket;
  std::istringstream keys(stops);
  for (uint64_t key = 0; keys >> key;) server.stops_.insert(key);
  return server;
}

void ReplayServer::serve(uint64_t key, const Pause& pause) const {
  const Link link = Link::connect(socket_);
  link.send(key);
  // A program whose memory is spoilt must not go on to write its results anywhere.
  if (!converse(link, pause)) std::_Exit(EXIT_FAILURE);
}

}  // namespace warpwise::gpu
