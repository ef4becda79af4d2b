warpwise_library(device SOURCES catalog.cpp limits.cpp occupancy.cpp USES fmt::fmt)
