// Runs every form on the engine, on each vector path that this processor has, and compares with the recordings.
#include <gtest/gtest.h>

#include <cstdlib>

#include "replay.hpp"

namespace warpwise::conformance {
namespace {

const std::filesystem::path kFolder = WARPWISE_CONFORMANCE_FOLDER;

// A digest says only that a form disagrees. This variable names a folder made by `conformance_record --outputs`.
std::filesystem::path recordings_folder() {
  const char* full = std::getenv("WARPWISE_RECORDINGS");
  return full != nullptr ? full : kFolder / "recordings";
}

std::vector<std::string> groups() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(kFolder / "forms")) names.push_back(file.path().stem());
  return names;
}

class Conformance : public testing::TestWithParam<std::string> {};

TEST_P(Conformance, AgreesWithTheHardware) {
  const std::string file = GetParam() + ".txt";
  const std::vector<Form> forms = read_forms(kFolder / "forms" / file);
  ASSERT_FALSE(forms.empty());
  for (const std::string& disagreement : replay(forms, read_recording(recordings_folder() / file))) {
    ADD_FAILURE() << disagreement;
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, Conformance, testing::ValuesIn(groups()), [](const auto& info) { return info.param; });

}  // namespace
}  // namespace warpwise::conformance
