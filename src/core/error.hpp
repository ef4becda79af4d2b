// How a call ends when it does not succeed. A front catches both exceptions.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "report/report.hpp"

namespace warpwise::core {

// The numbers are those that CUDA's runtime and driver share, so that a front has little to translate.
enum class Status : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kMemoryAllocation = 2,
  kInitializationError = 3,
  kInvalidConfiguration = 9,
  kInvalidPitchValue = 12,
  kInvalidSymbol = 13,
  kInvalidChannelDescriptor = 20,
  kInvalidMemcpyDirection = 21,
  kInvalidFilterSetting = 26,
  kInvalidNormSetting = 27,
  kMissingConfiguration = 52,
  kInvalidDeviceFunction = 98,
  kInvalidDevice = 101,
  kInvalidKernelImage = 200,
  kInvalidContext = 201,
  kUnsupportedLimit = 215,
  kPeerAccessUnsupported = 217,
  kInvalidPtx = 218,
  kFileNotFound = 301,
  kOperatingSystem = 304,
  kInvalidResourceHandle = 400,
  kIllegalState = 401,
  kSymbolNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kLaunchOutOfResources = 701,
  kLaunchTimeout = 702,
  kPeerAccessAlreadyEnabled = 704,
  kPeerAccessNotEnabled = 705,
  kContextIsDestroyed = 709,
  kAssert = 710,
  kHostMemoryAlreadyRegistered = 712,
  kHostMemoryNotRegistered = 713,
  kIllegalInstruction = 715,
  kMisalignedAddress = 716,
  kLaunchFailure = 719,
  kCooperativeLaunchTooLarge = 720,
  kNotPermitted = 800,
  kNotSupported = 801,
  kStreamCaptureUnsupported = 900,
  kStreamCaptureInvalidated = 901,
  kStreamCaptureMerge = 902,
  kStreamCaptureUnmatched = 903,
  kStreamCaptureUnjoined = 904,
  kStreamCaptureIsolation = 905,
  kStreamCaptureImplicit = 906,
  kCapturedEvent = 907,
  kStreamCaptureWrongThread = 908,
  kGraphExecUpdateFailure = 910,
  kInvalidClusterSize = 912,
};

struct ApiError {
  Status code;
  std::optional<report::Finding> finding;  // Its message follows the name of the call.
};

struct Unsupported {
  std::string what;  // Follows the name of the call and "with": "a conditional node".
};

// For an error that a right program may meet, or whose cause has been reported.
[[noreturn]] void fail(Status code);
// For an error that is the program's mistake. `what` follows the name of the call: "is given a null pointer".
[[noreturn]] void misuse(Status code, std::string what, std::string help = {});
// Has the front end the run with status 125.
[[noreturn]] void unsupported(const std::string& what);

inline void require(bool holds, const char* otherwise, Status code = Status::kInvalidValue) {
  if (!holds) misuse(code, otherwise);
}

// An argument that must not be null.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr, "is given a null pointer");
  return *pointer;
}

// Stores a result that the caller may have declined.
template <class T, class Value>
void offer(T* pointer, const Value& value) {
  if (pointer != nullptr) *pointer = value;
}

void require_flags(unsigned long long flags, unsigned long long known);

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline void* pointer_to(uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace warpwise::core
