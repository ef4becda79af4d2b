#include "core/reporter.hpp"

#include <cstdio>
#include <cstdlib>

#include "report/host_site.hpp"

namespace warpwise::core {

void Reporter::add(report::Finding finding) {
  if (wants(finding.kind) && (!review || review(finding))) send(std::move(finding));
}

void Reporter::stop(const report::Message& reason, int status) {
  std::fflush(stdout);  // What the program has printed is kept.
  send(reason);
  end(status);
  std::abort();
}

void Reporter::refuse(std::string message, std::string help) {
  stop(report::Failure{std::move(message), report::capture_host_site()(), std::move(help), true}, kCannotRun);
}

}  // namespace warpwise::core
