#include "runtime/reporter.hpp"

#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "report/host_site.hpp"

namespace warpwise::runtime {

Reporter& Reporter::instance() {
  static auto& reporter = *new Reporter;  // Programs call CUDA from their static destructors.
  return reporter;
}

Reporter::Reporter() {
  try {
    channel_ = report::ChannelWriter::from_environment();
    if (channel_) return;
    std::fputs("error: this program has loaded warpwise's CUDA runtime, so `warpwise run` must start it\n", stderr);
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  _exit(kCannotRun);
}

void Reporter::add(report::Finding finding) {
  if (wants(finding.kind)) channel_->add(std::move(finding));
}

void Reporter::stop(const report::Message& reason, int status) {
  std::fflush(stdout);
  send(reason);
  _exit(status);
}

void Reporter::refuse(std::string message, std::string help) {
  stop(report::Failure{std::move(message), report::capture_host_site()(), std::move(help), true}, kCannotRun);
}

}  // namespace warpwise::runtime
