// The two things that the injected library can do to a program.
#pragma once

#include <cupti.h>

#include <memory>

#include "gpu/inject/activity.hpp"
#include "gpu/replay/server.hpp"
#include "report/channel.hpp"

namespace warpwise::gpu {

class Observer : public ActivityReader {
 public:
  // Turns on the callbacks and the activity that it needs.
  virtual void begin(CUpti_SubscriberHandle subscriber) = 0;

  // Before and after a call to the driver, on the calling thread. Its own calls are left out.
  virtual void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) = 0;

  // Before a context is destroyed, if it has asked for that callback.
  virtual void on_context_end(CUcontext /*context*/) {}
};

// Sends a record of every launch.
std::unique_ptr<Observer> make_launch_timer(report::ChannelWriter& channel);

// Stops at the launches that the server is asked for.
std::unique_ptr<Observer> make_launch_stopper(ReplayServer server);

}  // namespace warpwise::gpu
