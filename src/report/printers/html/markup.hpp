// HTML that is put together so that a user's text can only ever be text.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace warpwise::report::html {

struct Markup {
  std::string html;

  Markup& operator+=(const Markup& more) {
    html += more.html;
    return *this;
  }
};

std::string escape(std::string_view text);

// A sentence of ours, in which backticks enclose code.
Markup prose(std::string_view text);

template <class Value>
auto as_argument(const Value& value) {
  if constexpr (std::is_same_v<Value, Markup>) {
    return std::string_view(value.html);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return value;
  } else {
    return escape(value);
  }
}

// Like fmt::format. Markup and numbers go in as they are, and anything else is escaped.
template <class... Values>
Markup markup(fmt::format_string<decltype(as_argument(std::declval<Values>()))...> pattern, const Values&... values) {
  return {fmt::format(pattern, as_argument(values)...)};
}

}  // namespace warpwise::report::html
