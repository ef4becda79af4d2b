warpwise_test(passes SOURCES passes_test.cpp USES warpwise_meter)
warpwise_test(cubin SOURCES cubin_test.cpp USES warpwise_perf GTest::gmock)
warpwise_python_test(test_performance.py)
warpwise_python_test(test_advice.py)
warpwise_python_test(test_page.py)

# The predictions do not depend on this machine's speed, so their error can be a test.
add_test(NAME perf/accuracy
         COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/bench/calibrate/accuracy.py $<TARGET_FILE:warpwise> --quick)
set_tests_properties(perf/accuracy PROPERTIES ENVIRONMENT "${WARPWISE_TEST_ENVIRONMENT}" TIMEOUT 600)
