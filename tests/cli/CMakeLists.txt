warpwise_test(cli SOURCES cli_test.cpp USES warpwise_cli)

warpwise_python_test(test_endings.py)
warpwise_python_test(test_input.py)
warpwise_python_test(test_large.py)
warpwise_python_test(test_projects.py)
warpwise_python_test(test_run.py)
