#include "runtime/cuda_graph.hpp"

#include "runtime/resources.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride::runtime {

std::function<void()> recorded([[maybe_unused]] Context& context, const std::function<void()>& work) {
#if GRIDSTRIDE_CUDA
  if (const auto& gpu = context.resources().gpu) {
    constexpr const char* action = "recording a graph";
    check(cudaStreamBeginCapture(gpu->stream(), cudaStreamCaptureModeThreadLocal), action);
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();  // the capture must still end
    }
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(gpu->stream(), &graph);
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(graph, cudaGraphDestroy);
    if (failure) std::rethrow_exception(failure);
    check(status, action);
    cudaGraphExec_t ready = nullptr;
    check(cudaGraphInstantiate(&ready, graph), action);
    return [gpu, ready = std::shared_ptr<CUgraphExec_st>(ready, cudaGraphExecDestroy)] {
      check(cudaGraphLaunch(ready.get(), gpu->stream()), "launching a graph");
    };
  }
#endif
  return work;
}

}  // namespace gridstride::runtime
