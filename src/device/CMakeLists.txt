warpwise_library(device SOURCES catalog.cpp limits.cpp occupancy.cpp plan.cpp speed.cpp USES fmt::fmt)
