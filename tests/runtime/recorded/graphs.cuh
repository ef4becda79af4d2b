#pragma once

#include "scenario.cuh"

struct AddNode {
  int* values;
  int amount;
  void* arguments[2] = {&values, &amount};
  cudaKernelNodeParams params{reinterpret_cast<void*>(add), 1, 2, 0, arguments, nullptr};
};

SCENARIO(graph_building) {
  int *values = on_device(2), *copied = on_device(2), calls = 0;
  cudaGraph_t graph = nullptr, inner = nullptr, clone = nullptr;
  cudaGraphNode_t fill, kernel, copy, host, child, inner_kernel, found;
  cudaGraphExec_t exec = nullptr;
  size_t count = 0;
  cudaGraphCreate(&graph, 0);
  cudaGraphCreate(&inner, 0);
  AddNode three{values, 3}, hundred{values, 100}, ten{values, 10};
  const cudaMemsetParams memset{values, 0, 1000, 4, 2, 1};
  const cudaHostNodeParams count_call{[](void* calls) { ++*static_cast<int*>(calls); }, &calls};
  SHOW(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &memset));
  SHOW(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &three.params));
  cudaGraphAddKernelNode(&inner_kernel, inner, nullptr, 0, &hundred.params);
  SHOW(cudaGraphAddChildGraphNode(&child, graph, &kernel, 1, inner));
  SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, &child, 1, copied, values, 8, cudaMemcpyDefault));
  SHOW(cudaGraphAddHostNode(&host, graph, &fill, 1, &count_call));
  SHOW(cudaGraphAddEmptyNode(&found, graph, &inner_kernel, 1));
  cudaGraphGetNodes(graph, nullptr, &count);
  VALUE(count);
  cudaGraphGetRootNodes(graph, nullptr, &count);
  VALUE(count);
  SHOW(cudaGraphInstantiate(&exec, graph, 0));
  const auto replay = [&] {
    cudaGraphLaunch(exec, nullptr);
    print("copied", download(copied, 2));
  };
  replay();
  SHOW(cudaGraphKernelNodeSetParams(kernel, &ten.params));
  replay();
  cudaGraphExecUpdateResultInfo info;
  SHOW(cudaGraphExecUpdate(exec, graph, &info));
  replay();
  SHOW(cudaGraphExecKernelNodeSetParams(exec, kernel, &hundred.params));
  replay();
  SHOW(cudaGraphNodeSetEnabled(exec, kernel, 0));
  replay();
  VALUE(calls);
  cudaKernelNodeParams read;
  SHOW(cudaGraphKernelNodeGetParams(kernel, &read));
  VALUE(*static_cast<int*>(read.kernelParams[1]));
  SHOW(cudaGraphKernelNodeGetParams(fill, &read));
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphNodeFindInClone(&found, host, clone));
  SHOW(cudaGraphDestroyNode(found));
  SHOW(cudaGraphExecUpdate(exec, clone, &info));
  VALUE(info.result);
}

SCENARIO(graph_cycle) {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t first, second;
  cudaGraphExec_t exec = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddEmptyNode(&first, graph, nullptr, 0);
  cudaGraphAddEmptyNode(&second, graph, &first, 1);
#if CUDART_VERSION >= 13000
  const auto connect = [&](auto from, auto to) { return cudaGraphAddDependencies(graph, &from, &to, nullptr, 1); };
#else
  const auto connect = [&](auto from, auto to) { return cudaGraphAddDependencies(graph, &from, &to, 1); };
#endif
  SHOW(connect(first, second));
  SHOW(connect(second, first));
  SHOW(cudaGraphInstantiate(&exec, graph, 0));
}

SCENARIO(capture_mistakes) {
  const cudaStream_t stream = new_stream(), side = new_stream();
  const cudaEvent_t event = new_event(), earlier = new_event();
  int *values = on_device(2), host = 0;
  void* more = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureStatus status;
  cudaEventRecord(earlier, side);
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  const auto during = [&](auto mistake, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
    cudaStreamBeginCapture(stream, mode);
    add<<<1, 1, 0, stream>>>(values, 1);
    cudaEventRecord(event, stream);
    mistake();
    cudaStreamIsCapturing(stream, &status);
    print<int>("status, next call, end",
               {status, cudaMemsetAsync(values, 0, 4, stream), cudaStreamEndCapture(stream, &graph)});
    cudaGetLastError();
  };
  during([&] { SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); });
  during([&] { SHOW(cudaStreamSynchronize(stream)); });
  during([&] { SHOW(cudaStreamQuery(stream)); });
  during([&] { SHOW(cudaStreamSynchronize(side)); });
  during([&] { SHOW(cudaDeviceSynchronize()); });
  during([&] { SHOW(cudaDeviceSynchronize()); }, cudaStreamCaptureModeRelaxed);
  during([&] { SHOW(cudaEventSynchronize(event)); });
  during([&] { SHOW(cudaMalloc(&more, 4)); });
  during([&] { SHOW(cudaMalloc(&more, 4)); }, cudaStreamCaptureModeRelaxed);
  during([&] { SHOW(cudaFree(more)); });
  during([&] { SHOW(cudaMemcpy(&host, values, 4, cudaMemcpyDeviceToHost)); });
  during([&] { SHOW(cudaMemcpyAsync(&host, values, 4, cudaMemcpyDeviceToHost, stream)); });
  during([&] { SHOW_LAUNCH(add<<<1, 1>>>(values, 1)); });
  during([&] { SHOW_LAUNCH(add<<<1, 2000, 0, stream>>>(values, 1)); });
  during([&] { SHOW(cudaStreamWaitEvent(stream, earlier)); });
  during([&] { SHOW(cudaStreamWaitEvent(side, event)); });
  during([&] {
    cudaStreamWaitEvent(side, event);
    SHOW_LAUNCH(add<<<1, 1, 0, side>>>(values + 1, 1));
  });
  print("values", download(values, 2));
}

SCENARIO(graph_memory) {
  const cudaStream_t stream = new_stream();
  int *scratch = nullptr, *kept = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  size_t count = 0;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  SHOW(cudaMallocAsync(&scratch, 8, stream));
  cudaMallocAsync(&kept, 8, stream);
  cudaMemsetAsync(scratch, 0, 8, stream);
  add<<<1, 2, 0, stream>>>(scratch, 6);
  cudaMemcpyAsync(kept, scratch, 8, cudaMemcpyDeviceToDevice, stream);
  SHOW(cudaFreeAsync(scratch, stream));
  cudaStreamEndCapture(stream, &graph);
  cudaGraphGetNodes(graph, nullptr, &count);
  VALUE(count);
  cudaGraphInstantiate(&exec, graph, 0);
  for (int turn = 0; turn < 2; ++turn) {
    SHOW(cudaGraphLaunch(exec, stream));
    print("kept", download(kept, 2));
    SHOW(cudaFreeAsync(kept, stream));
  }
  SHOW(cudaGraphLaunch(exec, stream));
  SHOW(cudaGraphLaunch(exec, stream));
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  print("kept", download(kept, 2));
  SHOW(cudaFree(kept));
}
