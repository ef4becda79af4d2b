warpwise_front(warpwise_nvtx libwarpwise_nvtx.so SOURCES memory.cpp USES warpwise_core)
