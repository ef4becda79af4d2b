# What the program's process needs: findings, launch records and the channel.
warpwise_library(report SOURCES channel.cpp finding.cpp library_file.cpp symbols.cpp wire.cpp USES fmt::fmt Threads::Threads)

find_library(LIBDW_LIBRARY dw REQUIRED)
warpwise_library(host_site SOURCES host_site.cpp source_frames.cpp USES warpwise_report ${LIBDW_LIBRARY})

# What only the command needs: collecting, suppressing and printing.
warpwise_library(printers
  SOURCES
    collector.cpp
    explanations.cpp
    json.cpp
    launch_table.cpp
    path_speller.cpp
    sarif.cpp
    sources.cpp
    suppressions.cpp
    terminal.cpp
    text.cpp
    timing_csv.cpp
    timing_json.cpp
    timing_text.cpp
    tuning.cpp
    tuning_text.cpp
  USES warpwise_report nlohmann_json::nlohmann_json)
set_source_files_properties(sarif.cpp PROPERTIES COMPILE_DEFINITIONS WARPWISE_VERSION="${PROJECT_VERSION}")

warpwise_library(html
  SOURCES html.cpp html/blocks.cpp html/launches.cpp html/markup.cpp html/pictures.cpp html/timings.cpp
  USES warpwise_device warpwise_printers)
