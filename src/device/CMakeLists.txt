warpwise_library(device SOURCES catalog.cpp clusters.cpp limits.cpp occupancy.cpp plan.cpp speed.cpp USES fmt::fmt)
