#include "front/common/interpreter.hpp"

#include <atomic>

#include "report/host_site.hpp"

namespace warpwise::front {
namespace {

std::atomic<Interpreter*> attached = nullptr;

}  // namespace

void attach(Interpreter& interpreter) {
  attached = &interpreter;
  report::take_host_sites_from([] { return attached.load()->site(); });
}

Interpreter* interpreter() { return attached; }

}  // namespace warpwise::front
