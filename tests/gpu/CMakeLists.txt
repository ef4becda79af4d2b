warpwise_test(gpu
  SOURCES replay_test.cpp runs_test.cpp search_test.cpp simulated_gpu.cpp
  USES warpwise_cli)
