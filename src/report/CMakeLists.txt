# What the program's process needs: findings, launch records and the channel.
warpwise_library(report SOURCES channel.cpp finding.cpp library_file.cpp wire.cpp USES fmt::fmt Threads::Threads)
