#include "report/channel.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "report/wire.hpp"

namespace warpwise::report {
namespace {

std::vector<Message> drain(ChannelReader& reader) {
  std::vector<Message> messages;
  reader.drain([&](Message message) { messages.push_back(std::move(message)); });
  return messages;
}

TEST(Channel, CarriesSettingsDown) {
  Settings settings{
      .devices = {"t4", "a100"}, .checks = {}, .jobs = 3, .trace = TracedThread{{1, 2, 3}, {4, 5, 6}, "k"}};
  settings.checks.add(Kind::kRace);
  ChannelReader reader(settings);
  EXPECT_EQ(reader.writers(), 0);

  const ChannelWriter writer(reader.path());
  EXPECT_EQ(reader.writers(), 1);
  EXPECT_EQ(writer.settings().devices, settings.devices);
  EXPECT_TRUE(writer.settings().checks.has(Kind::kRace));
  EXPECT_FALSE(writer.settings().checks.has(Kind::kLeak));
  EXPECT_EQ(writer.settings().jobs, 3);
  EXPECT_EQ(writer.settings().trace->thread, (device::Dim3{4, 5, 6}));

  EXPECT_FALSE(writer.stop_requested());
  reader.request_stop();
  EXPECT_TRUE(writer.stop_requested());
}

TEST(Channel, CarriesEveryFieldOfAFindingUp) {
  ChannelReader reader({});
  ChannelWriter(reader.path())
      .add({Kind::kNan,
            Severity::kWarning,
            "fact",
            "k<int>",
            7,
            {{"a.cu", 3, "write"}},
            "thread 0",
            {{"made at", Location{"b.cu", 9}}, {"plain", {}}},
            "advice"});
  const auto finding = std::get<Finding>(drain(reader).at(0));
  EXPECT_EQ(std::tie(finding.kind, finding.severity, finding.message, finding.kernel, finding.count),
            std::tuple(Kind::kNan, Severity::kWarning, "fact", "k<int>", 7));
  EXPECT_EQ(finding.locations.at(0).label, "write");
  EXPECT_EQ(finding.notes.at(0).location->line, 9);
  EXPECT_FALSE(finding.notes.at(1).location);
  EXPECT_EQ(finding.threads + finding.help, "thread 0advice");
  EXPECT_TRUE(drain(reader).empty());
}

TEST(Channel, KeepsMessagesLargerThanOneRead) {
  ChannelReader reader({});
  ChannelWriter writer(reader.path());
  const std::vector<size_t> sizes = {10, 3'000'000, 0, 700'000, 700'000};
  for (const size_t size : sizes) writer.send(Remark{std::string(size, 'x')});
  std::vector<size_t> received;
  for (const Message& message : drain(reader)) received.push_back(std::get<Remark>(message).text.size());
  EXPECT_EQ(received, sizes);
  EXPECT_EQ(ChannelWriter(reader.path()).settings().devices.at(0), "h100")
      << "freeing what was read spares the settings";
}

TEST(Channel, LosesNothingWhenSeveralProcessesCrash) {
  constexpr uint64_t kProcesses = 4, kMessages = 2000;
  ChannelReader reader({});
  const std::string path = reader.path();
  for (uint64_t process = 0; process < kProcesses; ++process) {
    if (fork() != 0) continue;
    ChannelWriter writer(path);
    for (uint64_t i = 0; i < kMessages; ++i) writer.send(Progress{std::string(i % 97, '.'), i, process});
    raise(SIGKILL);
  }
  std::vector<uint64_t> next(kProcesses);
  const auto check_order = [&](const Message& message) {
    const auto& progress = std::get<Progress>(message);
    ASSERT_EQ(progress.done, next.at(progress.total)++);
  };
  do {
    reader.drain(check_order);
  } while (wait(nullptr) > 0);
  EXPECT_EQ(next, std::vector<uint64_t>(kProcesses, kMessages));
}

TEST(Wire, RefusesEveryTruncation) {
  std::string bytes;
  encode(Stall{"kernel", {{"warp 0 at", Location{"a.cu", 1}}}}, bytes);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode_message(std::string_view(bytes).substr(0, size)), std::runtime_error);
  }
}

}  // namespace
}  // namespace warpwise::report
