// Defines a function of a library that ends the run with its name, unless another file defines it.
#pragma once

#include "front/common/hooks.h"

#define REFUSE_WITH(name, help)                       \
  __attribute__((weak)) int name(void) {              \
    warpwise_refuse(#name " is not supported", help); \
    return 0;                                         \
  }
#define REFUSE(name) REFUSE_WITH(name, "docs/libraries.md lists the calls that are")
