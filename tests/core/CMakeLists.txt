warpwise_test(core SOURCES code_test.cpp graph_test.cpp library_test.cpp replay_test.cpp sampling_test.cpp scheduler_test.cpp streams_test.cpp USES warpwise_core)
set_tests_properties(core PROPERTIES TIMEOUT 300)
