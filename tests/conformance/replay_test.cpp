// Runs every form on the engine, on each vector path that this processor has, and compares with the recordings.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "instruction_table.hpp"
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

const std::vector<Form>& all_forms() {
  static const std::vector<Form> all = [] {
    std::vector<Form> forms;
    for (const std::string& group : groups()) {
      for (Form& form : read_forms(kFolder / "forms" / (group + ".txt"))) forms.push_back(std::move(form));
    }
    return forms;
  }();
  return all;
}

TEST(Instructions, EveryOpcodeIsRecorded) { EXPECT_EQ(opcodes_without_forms(all_forms()), std::vector<std::string>{}); }

TEST(Instructions, WhatIsNotSupportedIsRefusedByName) {
  const std::vector<Form> forms = read_forms(kFolder / "refused.txt");
  const std::vector<std::string> messages = refusals(forms);
  ASSERT_FALSE(forms.empty());
  for (size_t i = 0; i < forms.size(); ++i) {
    const std::string spelling = forms[i].text.substr(0, forms[i].text.find(' '));
    EXPECT_NE(messages[i].find('`' + spelling + '`'), std::string::npos) << spelling << ": " << messages[i];
  }
}

// The table is the end of the page.
TEST(Instructions, TheManualsTableIsCurrent) {
  const std::filesystem::path path = kFolder / "../../docs/instructions.md";
  std::ostringstream page;
  page << std::ifstream(path).rdbuf();
  const std::string current = page.str().substr(0, page.str().find("| Instruction |")) + instruction_table(all_forms());
  if (std::getenv("WARPWISE_UPDATE") != nullptr) {
    std::ofstream(path) << current;
  } else {
    EXPECT_EQ(page.str(), current) << "Run this test with WARPWISE_UPDATE=1 to rewrite the table.";
  }
}

}  // namespace
}  // namespace warpwise::conformance
