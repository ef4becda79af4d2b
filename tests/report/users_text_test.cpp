// A path, a source line and a kernel's name stay text in every form of the report.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "report/printers/html.hpp"
#include "report/printers/json.hpp"
#include "report/printers/sarif.hpp"
#include "report/printers/timing_csv.hpp"
#include "scratch.hpp"

namespace warpwise::report {
namespace {

const std::string kPath = R"(=path "a",'b'</script>.cu)";
const std::string kLine = R"(= line("a", 'b');  // </script>)";
const std::string kKernel = R"(=kernel<"a", 'b'></script>)";

class UsersText : public testing::Test {
 protected:
  UsersText() {
    scratch_.write(kPath, kLine + "\n");
    const Location location{kPath, 1};
    simulated_.findings = {{.kind = Kind::kRace,
                            .message = kKernel,
                            .kernel = kKernel,
                            .locations = {location},
                            .notes = {{kKernel, location}}}};
    simulated_.launches = {{.kernel = kKernel, .predicted_ns = 1, .reason = kKernel, .lines = {{location, 1}}}};
    simulated_.failures = {{kKernel, location}};
    simulated_.remarks = {kKernel};
    measured_.launches = {{.kernel = kKernel, .measured_ns = 1, .location = location, .variant = "=1+1"}};
    measured_.distinct_launches = measured_.launches;
  }

  Scratch scratch_;
  Report simulated_, measured_;
};

TEST_F(UsersText, InHtml) {
  for (const std::string& page : {to_html(simulated_), to_html(measured_)}) {
    EXPECT_EQ(page.find("</script>"), std::string::npos);
    EXPECT_EQ(page.find(R"("a")"), std::string::npos);
    EXPECT_NE(page.find("=path &quot;a&quot;,'b'&lt;/script&gt;.cu"), std::string::npos);
    EXPECT_NE(page.find("=kernel&lt;&quot;a&quot;, 'b'&gt;&lt;/script&gt;"), std::string::npos);
  }
  EXPECT_NE(to_html(simulated_).find("= line(&quot;a&quot;, 'b');  // &lt;/script&gt;"), std::string::npos);
}

TEST_F(UsersText, InJson) {
  const Json finding = Json::parse(to_json(simulated_))["findings"][0];
  EXPECT_EQ(finding["kernel"], kKernel);
  EXPECT_EQ(finding["locations"][0]["file"], kPath);
  EXPECT_EQ(Json::parse(to_json(measured_))["launches"][0]["kernel"], kKernel);
}

TEST_F(UsersText, InSarif) {
  const Json result = Json::parse(to_sarif(simulated_))["runs"][0]["results"][0];
  EXPECT_EQ(result["message"]["text"], kKernel + "\nin " + kKernel);
  EXPECT_EQ(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            "%3Dpath%20%22a%22%2C%27b%27%3C/script%3E.cu");
}

TEST_F(UsersText, InCsvWhereASpreadsheetWouldRunAFormula) {
  const std::string row = R"("'=1+1","'=kernel<""a"", 'b'></script>","'=path ""a"",'b'</script>.cu",1,)";
  EXPECT_NE(to_csv(measured_).find("\n" + row), std::string::npos) << to_csv(measured_);
}

}  // namespace
}  // namespace warpwise::report
