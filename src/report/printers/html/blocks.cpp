#include "report/printers/html/blocks.hpp"

#include <algorithm>

namespace warpwise::report::html {

Markup show_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<bool> filled;
  for (size_t row = 1; row < rows.size(); ++row) {
    filled.resize(rows[row].size());
    for (size_t column = 0; column < filled.size(); ++column)
      filled[column] = filled[column] || !rows[row][column].empty();
  }
  Markup table;
  for (size_t row = 0; row < rows.size(); ++row) {
    Markup cells;
    for (size_t column = 0; column < filled.size(); ++column) {
      if (filled[column]) cells += markup("<{0}>{1}</{0}>", row == 0 ? "th" : "td", rows[row][column]);
    }
    table += markup("<tr>{}</tr>\n", cells);
  }
  return markup(R"(<div class="wide"><table class="launches">{}</table></div>)", table);
}

Markup show_source(const Location& location, uint32_t context, Sources& sources) {
  Markup shown = markup(R"(<p class="faint">{}:{} {}</p>)", location.file, location.line, location.label);
  const auto& lines = sources.lines(location.file);
  if (location.line == 0 || location.line > lines.size()) return shown;
  Markup code;
  const size_t last = std::min<size_t>(location.line + context, lines.size());
  for (size_t number = location.line - std::min(context, location.line - 1); number <= last; ++number) {
    const Markup text = markup("{}", lines[number - 1]);
    code += markup("<span class=\"faint\">{:4}</span>  {}\n", number,
                   number == location.line ? markup("<mark>{}</mark>", text) : text);
  }
  return shown += markup("<pre>{}</pre>", code);
}

}  // namespace warpwise::report::html
