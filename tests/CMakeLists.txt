find_package(GTest REQUIRED)
warpwise_add_subdirectories(tests)
