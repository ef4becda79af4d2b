warpwise_test(cli SOURCES cli_test.cpp USES warpwise_cli)
