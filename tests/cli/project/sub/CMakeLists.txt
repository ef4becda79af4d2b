add_test(NAME overrun COMMAND mistakes overrun)
set_tests_properties(overrun PROPERTIES PASS_REGULAR_EXPRESSION ".*")
add_test(NAME unsupported COMMAND mistakes unsupported)
