#include "report/channel.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <thread>

#include "report/wire.hpp"

namespace warpwise::report {

// The start of the file, which both ends map. The settings follow it, then the messages, each after its size.
struct ChannelControl {
  std::atomic<bool> stop_requested;
  std::atomic<bool> break_requested;
  std::atomic<uint32_t> writers;
  std::atomic<uint64_t> drained;  // The offset up to which the reader has dealt with messages.
  uint64_t settings_size;
};

namespace {

using MessageSize = uint32_t;

constexpr size_t kReadBytes = size_t{1} << 20;
constexpr size_t kPageBytes = 4096;

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot use the channel to warpwise");
  return result;
}

ChannelControl* map_control(int file) {
  void* page = mmap(nullptr, sizeof(ChannelControl), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  checked(page == MAP_FAILED ? -1 : 0);
  return static_cast<ChannelControl*>(page);
}

uint64_t file_size(int file) {
  struct stat status {};
  checked(fstat(file, &status));
  return status.st_size;
}

int open_to_append(const std::string& path) { return checked(open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC)); }

// Zeros if the descriptor is not open.
std::pair<uint64_t, uint64_t> identity_of(int file) {
  struct stat status {};
  fstat(file, &status);
  return {status.st_dev, status.st_ino};
}

std::string read_at(int file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(checked(pread(file, bytes.data(), size, static_cast<off_t>(offset))));
  return bytes;
}

// The size of the message that `bytes` starts with, its prefix included.
size_t framed_size(std::string_view bytes) {
  MessageSize size = 0;
  if (bytes.size() >= sizeof size) std::memcpy(&size, bytes.data(), sizeof size);
  return sizeof size + size;
}

}  // namespace

std::unique_ptr<ChannelWriter> ChannelWriter::from_environment() {
  const char* path = std::getenv(kChannelVariable);
  return path ? std::make_unique<ChannelWriter>(path) : nullptr;
}

ChannelWriter::ChannelWriter(const std::string& path)
    : path_(path),
      file_(open_to_append(path)),
      identity_(identity_of(file_)),
      control_(map_control(file_)),
      settings_(decode_settings(read_at(file_, sizeof(ChannelControl), control_->settings_size))) {
  ++control_->writers;
}

ChannelWriter::~ChannelWriter() {
  munmap(control_, sizeof(ChannelControl));
  if (identity_of(file_) == identity_) close(file_);
}

int ChannelWriter::file() {
  if (identity_of(file_) != identity_) file_ = open_to_append(path_);
  return file_;
}

void ChannelWriter::send(const Message& message) {
  std::string bytes(sizeof(MessageSize), '\0');
  bytes.reserve(kPageBytes / 8);
  encode(message, bytes);
  const auto size = static_cast<MessageSize>(bytes.size() - sizeof(MessageSize));
  std::memcpy(bytes.data(), &size, sizeof size);
  checked(write(file(), bytes.data(), bytes.size()));

  const auto* finding = std::get_if<Finding>(&message);
  if (finding && finding->severity == Severity::kError) error_sent_ = true;
}

const std::atomic<bool>& ChannelWriter::stop_requested() const { return control_->stop_requested; }

void ChannelWriter::break_after_error() {
  if (!settings_.stop_in_gdb || !error_sent_.exchange(false)) return;
  // Only the reader knows what is suppressed.
  const uint64_t sent = file_size(file());
  while (control_->drained < sent) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  if (control_->break_requested.exchange(false)) raise(SIGTRAP);
}

ChannelReader::ChannelReader(const Settings& settings) : file_(checked(memfd_create("warpwise", MFD_CLOEXEC))) {
  std::string bytes(sizeof(ChannelControl), '\0');
  encode(settings, bytes);
  offset_ = checked(write(file_, bytes.data(), bytes.size()));
  control_ = map_control(file_);
  control_->settings_size = offset_ - sizeof(ChannelControl);
}

ChannelReader::~ChannelReader() {
  munmap(control_, sizeof(ChannelControl));
  close(file_);
}

std::string ChannelReader::path() const { return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file_); }

void ChannelReader::drain(const std::function<void(Message)>& receive) {
  const uint64_t start = offset_, end = file_size(file_);
  size_t wanted = 0;
  while (offset_ < end && offset_ + wanted <= end) {
    const std::string bytes = read_at(file_, offset_, std::min(std::max(wanted, kReadBytes), end - offset_));
    std::string_view rest = bytes;
    for (; (wanted = framed_size(rest)) <= rest.size(); rest.remove_prefix(wanted)) {
      offset_ += wanted;
      receive(decode_message(rest.substr(sizeof(MessageSize), wanted - sizeof(MessageSize))));
    }
  }
  control_->drained = offset_;

  // Give back the memory of what has been read, so that a long run stays small.
  const uint64_t messages = sizeof(ChannelControl) + control_->settings_size;
  const uint64_t from = std::max(messages, start / kPageBytes * kPageBytes);
  if (offset_ > start) {
    fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(from),
              static_cast<off_t>(offset_ - from));
  }
}

uint32_t ChannelReader::writers() const { return control_->writers; }
void ChannelReader::request_stop() { control_->stop_requested = true; }
void ChannelReader::request_break() { control_->break_requested = true; }

}  // namespace warpwise::report
