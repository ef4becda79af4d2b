warpwise_library(device
  SOURCES catalog.cpp clusters.cpp limits.cpp names.cpp occupancy.cpp plan.cpp profile_file.cpp speed.cpp
  USES fmt::fmt nlohmann_json::nlohmann_json)
