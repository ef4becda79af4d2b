#include "gpu/replay/replayer.hpp"

namespace warpwise::gpu {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kPollInterval{20};
constexpr int kSlowestTrial = 10;  // Times the original shape.

}  // namespace

Replayer::Replayer(Restartable& program, const std::vector<uint64_t>& keys, ReplayOptions options, Patience patience)
    : program_(program), options_(options), patience_(patience) {
  for (const uint64_t key : keys) stops_ += std::to_string(key) + ' ';
}

void Replayer::go_to(uint64_t key) {
  link_.reset();
  key_ = key;
  poisoned_.clear();
  prepare();

  bool sees_output = prepared_.sees_output;
  for (size_t suspect = 0; suspect < prepared_.suspects; ++suspect) {
    const Reply reply = ask({.kind = Request::Kind::kPoison, .suspect = suspect});
    if (reply.trial.verdict != Verdict::kSame) continue;
    poisoned_.push_back(suspect);
    sees_output = reply.sees_output;
  }
  if (!sees_output) throw Obstacle("it changes no memory, so there is no result by which to judge another shape");
}

void Replayer::abandon() {
  program_.stop();
  link_.reset();
}

void Replayer::finish() {
  if (!started_) return;
  if (!link_) {
    abandon();
    start();
  }
  link_.reset();
  await_arrival(std::nullopt);
  program_.stop();
}

Trial Replayer::verify(const Shape& shape) { return ask({.kind = Request::Kind::kVerify, .shape = shape}).trial; }
Trial Replayer::time(const Shape& shape) { return ask({.kind = Request::Kind::kTime, .shape = shape}).trial; }
double Replayer::clock_ratio() { return ask({.kind = Request::Kind::kClock}).clock_ratio; }

void Replayer::start() {
  listener_ = Link::listen();  // The last one may hold calls from processes that are gone.
  program_.start({{kSocketVariable, listener_.name()}, {kStopsVariable, stops_}});
  started_ = true;
}

// Gives up early if the program ends.
bool Replayer::wait_for(const Link& link, milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  while (program_.running() && Clock::now() < deadline) {
    if (link.ready_within(kPollInterval)) return true;
  }
  return link.ready_within(milliseconds(0));
}

// Lets the program pass every other stop.
std::optional<Link> Replayer::await_arrival(std::optional<uint64_t> key) {
  while (wait_for(listener_, patience_.program)) {
    std::optional<Link> link = listener_.accept();
    if (link && wait_for(*link, patience_.program) && link->receive<uint64_t>() == key && key) return link;
  }
  return std::nullopt;
}

void Replayer::prepare() {
  if (program_.running()) link_ = await_arrival(key_);
  if (!link_) {  // Threads may have made their launches in another order this time.
    abandon();
    start();
    link_ = await_arrival(key_);
  }
  if (!link_) throw Obstacle("the program did not get to it when it was run again");

  const Clock::time_point begin = Clock::now();
  prepared_ = exchange({.kind = Request::Kind::kPrepare, .options = options_}, patience_.program);
  trial_patience_ = patience_.trial + kSlowestTrial * std::chrono::ceil<milliseconds>(Clock::now() - begin);
  for (auto suspect = poisoned_.begin(); link_ && suspect != poisoned_.end(); ++suspect) {
    exchange({.kind = Request::Kind::kPoison, .suspect = *suspect}, trial_patience_);
  }
  if (!link_) throw Obstacle("it does not finish when it is replayed on its own");
}

Reply Replayer::exchange(const Request& request, milliseconds patience) {
  link_->send(request);
  const bool answered = wait_for(*link_, patience);
  const Reply silence{.trial{answered ? Verdict::kFaults : Verdict::kTimesOut}};
  const Reply reply = answered ? link_->receive<Reply>().value_or(silence) : silence;
  if (reply.obstacle.front() != '\0') throw Obstacle(reply.obstacle.data());
  if (reply.trial.verdict == Verdict::kFaults || reply.trial.verdict == Verdict::kTimesOut) abandon();
  return reply;
}

Reply Replayer::ask(const Request& request) {
  if (!link_) prepare();
  return exchange(request, trial_patience_);
}

}  // namespace warpwise::gpu
