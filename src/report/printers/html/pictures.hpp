// The page's figures, as inline SVG with a caption.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/picture.hpp"
#include "report/printers/html/markup.hpp"

namespace warpwise::report::html {

Markup draw(const Picture& picture);

// Something against the threads in a block.
struct Chart {
  struct Point {
    uint64_t threads = 0;
    double value = 0;
    std::string label;  // Shown when the pointer rests on it.
  };
  std::string name, caption;
  std::vector<Point> points;  // By ascending threads.
  std::vector<Point> marks;   // Drawn larger, with their labels.
  bool logarithmic = false;   // Both axes.
  std::string (*format_value)(double) = nullptr;
};
Markup draw(const Chart& chart);

// Times, one below the other.
struct Bar {
  std::string label;
  double ns = 0;
};
Markup draw(const std::vector<Bar>& bars, std::string_view caption);

Markup box(std::string_view style, double x, double y, double width, double height, std::string_view hint = "");
Markup label(double x, double y, std::string_view text, std::string_view anchor = "middle");
Markup figure(std::string_view name, double width, double height, const Markup& drawing, std::string_view caption);

}  // namespace warpwise::report::html
