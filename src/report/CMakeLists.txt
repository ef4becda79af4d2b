# What the program's process needs: findings, launch records and the channel.
find_library(XXHASH_LIBRARY xxhash REQUIRED)
warpwise_library(report
  SOURCES channel.cpp digest.cpp finding.cpp library_file.cpp symbols.cpp wire.cpp
  USES fmt::fmt Threads::Threads ${XXHASH_LIBRARY})

find_library(LIBDW_LIBRARY dw REQUIRED)
warpwise_library(host_site SOURCES host_site.cpp source_frames.cpp USES warpwise_report ${LIBDW_LIBRARY})

# What the command does with the findings before it prints them, and the wording that findings share.
warpwise_library(collector
  SOURCES collector.cpp coverage.cpp explanations.cpp launch_log.cpp path_speller.cpp sources.cpp suppressions.cpp
    text.cpp topics.cpp tuning.cpp
  USES warpwise_report nlohmann_json::nlohmann_json)

add_subdirectory(printers)
