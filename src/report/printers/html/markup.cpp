#include "report/printers/html/markup.hpp"

#include "report/text.hpp"

namespace warpwise::report::html {

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

Markup prose(std::string_view text) {
  Markup shown;
  for (size_t open = 0, close = 0;
       (open = text.find('`')) != text.npos && (close = text.find('`', open + 1)) != text.npos;) {
    shown += markup("{}<code>{}</code>", text.substr(0, open), text.substr(open + 1, close - open - 1));
    text.remove_prefix(close + 1);
  }
  return shown += markup("{}", text);
}

}  // namespace warpwise::report::html
