#pragma once

#include <atomic>
#include <thread>

#include "scenario.cuh"

SCENARIO(events) {
  const cudaEvent_t start = new_event(), stop = new_event(), untimed = new_event(cudaEventDisableTiming);
  cudaEvent_t other = nullptr;
  float ms = 0;
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventSynchronize(start));
  SHOW(cudaStreamWaitEvent(nullptr, start));
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  int* values = on_device(1);
  cudaEventRecord(start);
  add<<<1, 1>>>(values, 1);
  cudaEventRecord(stop);
  cudaEventRecord(untimed);
  cudaEventSynchronize(untimed);
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  VALUE(ms > 0);
  SHOW(cudaEventElapsedTime(&ms, start, untimed));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaEventCreateWithFlags(&other, 0x100));
}

SCENARIO(stream_properties) {
  cudaStream_t stream = nullptr;
  unsigned flags = 9;
  int priority = 9;
  SHOW(cudaStreamCreateWithFlags(&stream, 8));
  SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  cudaStreamGetFlags(stream, &flags);
  cudaStreamGetPriority(stream, &priority);
  print<int>("stream", {static_cast<int>(flags), priority});
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamSynchronize(cudaStreamPerThread));
  SHOW(cudaStreamSynchronize(cudaStreamLegacy));
  SHOW(cudaLaunchHostFunc(nullptr, nullptr, nullptr));
}

SCENARIO(callbacks) {
  static std::atomic<bool> go;
  static int *pinned, seen;
  const cudaStream_t stream = new_stream();
  int *values = on_device(1), staged = 5;
  cudaMallocHost(&pinned, 4);
  add<<<1, 1, 0, stream>>>(values, 0);
  cudaMemcpyAsync(values, &staged, 4, cudaMemcpyHostToDevice, stream);
  cudaStreamSynchronize(stream);
  const auto hold = [](void*) {
    while (!go) std::this_thread::yield();
  };
  cudaLaunchHostFunc(stream, hold, nullptr);
  add<<<1, 1, 0, stream>>>(values, 1);
  cudaMemcpyAsync(pinned, values, 4, cudaMemcpyDeviceToHost, stream);
  const auto look = [](cudaStream_t, cudaError_t status, void*) { seen = *pinned + status; };
  SHOW(cudaStreamAddCallback(stream, look, nullptr, 0));
  VALUE(cudaStreamQuery(stream));
  VALUE(cudaGetLastError());
  go = true;
  SHOW(cudaStreamSynchronize(stream));
  VALUE(seen);
}

SCENARIO(host_threads) {
  constexpr int kThreads = 4;
  int* values = on_device(kThreads);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads.emplace_back([=] {
      for (int i = 0; i < 50; ++i) add<<<1, 1, 0, cudaStreamPerThread>>>(values + t, t);
      cudaSetDevice(9);
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  }
  for (std::thread& thread : threads) thread.join();
  VALUE(cudaGetLastError());
  print("values", download(values, kThreads));
}
