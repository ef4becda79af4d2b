# What the program's process needs: findings, launch records and the channel.
warpwise_library(report SOURCES channel.cpp finding.cpp library_file.cpp wire.cpp USES fmt::fmt Threads::Threads)

find_library(LIBDW_LIBRARY dw REQUIRED)
warpwise_library(host_site SOURCES host_site.cpp source_frames.cpp USES warpwise_report ${LIBDW_LIBRARY})
