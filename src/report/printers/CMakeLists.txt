# One printer for each form of a report.
warpwise_library(printers
  SOURCES
    json.cpp
    launch_table.cpp
    sarif.cpp
    terminal.cpp
    timing_csv.cpp
    timing_json.cpp
    timing_text.cpp
    tuning_text.cpp
  USES warpwise_collector nlohmann_json::nlohmann_json)
set_source_files_properties(sarif.cpp PROPERTIES COMPILE_DEFINITIONS WARPWISE_VERSION="${PROJECT_VERSION}")

warpwise_library(html
  SOURCES html.cpp html/blocks.cpp html/launches.cpp html/markup.cpp html/pictures.cpp html/speed_charts.cpp
          html/timings.cpp
  USES warpwise_device warpwise_printers)
