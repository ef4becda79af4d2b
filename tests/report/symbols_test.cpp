#include "report/symbols.hpp"

#include <gtest/gtest.h>

namespace warpwise::report {
namespace {

TEST(Signatures, SeparateTheNameFromTheParameters) {
  const Signature add = signature_of("_Z3addPiPKii");
  EXPECT_EQ(add.name, "add");
  EXPECT_EQ(add.parameters, (std::vector<std::string>{"int*", "int const*", "int"}));

  const Signature nested = signature_of("_ZN12_GLOBAL__N_15scaleIfLi4EEEvPT_St4pairIiiEPFviE");
  EXPECT_EQ(nested.name, "(anonymous namespace)::scale<float, 4>");
  EXPECT_EQ(nested.parameters, (std::vector<std::string>{"float*", "std::pair<int, int>", "void (*)(int)"}));

  EXPECT_EQ(signature_of("f").name, "f") << "which is also how float is mangled";
  EXPECT_TRUE(signature_of("_Z4idlev").parameters.empty());
}

TEST(Signatures, LeaveOutAReturnTypeThatIsNotSpeltVoid) {
  EXPECT_EQ(signature_of("_Z4fillIiENSt9enable_ifIXeqstT_Li4EEvE4typeEPS1_").name, "fill<int>");
}

TEST(Signatures, AVariableHasTheNameOfItsDeclaration) { EXPECT_EQ(variable_name("_ZZ5scalePfE4tile"), "tile"); }

}  // namespace
}  // namespace warpwise::report
