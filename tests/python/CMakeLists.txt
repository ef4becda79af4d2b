# These need none of the stacks. Those that do are in `stacks`, and `make test-python` runs them.
warpwise_test(python_wording SOURCES wording_test.cpp USES warpwise_python_wording)
warpwise_python_test(test_package.py)
