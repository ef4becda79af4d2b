#pragma once

#include <cstddef>

// Before a system call reads or writes this memory of the program's.
extern "C" __attribute__((visibility("default"))) void warpwise_before_system_call(const void* bytes, size_t size,
                                                                                   bool writes);
