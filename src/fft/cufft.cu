#include <cufftXt.h>

#include <memory>
#include <string>

#include "core/views.hpp"
#include "fft/transform.hpp"
#include "gridstride/error.hpp"
#include "runtime/data_type.hpp"
#include "runtime/gpu.hpp"
#include "runtime/library.hpp"

#define GS_CUFFT(function) GS_LOADED("libcufft.so." GS_QUOTE(CUFFT_VER_MAJOR), function)

namespace gridstride::fourier {
namespace {

using runtime::data_type;

void check(cufftResult status) {
  if (status == CUFFT_ALLOC_FAILED) throw RunError("cuFFT is out of memory");
  if (status != CUFFT_SUCCESS) throw RunError("cuFFT failed with status " + std::to_string(status));
}

struct Handle {
  Handle() { check(GS_CUFFT(cufftCreate)(&value)); }
  ~Handle() { GS_CUFFT(cufftDestroy)(value); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  cufftHandle value = 0;
};

}  // namespace

Plan plan_on_gpu(runtime::Gpu& gpu, const Problem& problem) {
  const bool forward = problem.direction == Direction::forward;
  const cudaDataType values = data_type(problem.element);
  const cudaDataType spectrum = data_type(complex_of(problem.element));
  std::vector<long long> lengths(problem.lengths.begin(), problem.lengths.end());
  const auto handle = std::make_shared<Handle>();
  std::size_t work_bytes = 0;
  check(GS_CUFFT(cufftSetAutoAllocation)(handle->value,
                                         0));  // so that plans share the context's scratch memory
  check(GS_CUFFT(cufftXtMakePlanMany)(handle->value, static_cast<int>(lengths.size()), lengths.data(),
                                      nullptr, 1, 0, forward ? values : spectrum, nullptr, 1, 0,
                                      forward ? spectrum : values, problem.batch, &work_bytes, spectrum));
  // cuFFT uploads a plan's tables on the default stream, for which the context's own does not wait.
  runtime::check(cudaStreamSynchronize(cudaStreamLegacy), "planning a transform");
  check(GS_CUFFT(cufftSetStream)(handle->value, gpu.stream()));
  return [&gpu, handle, work_bytes, forward](void* from, void* to) {
    runtime::Scratch scratch(gpu);
    check(GS_CUFFT(cufftSetWorkArea)(handle->value, scratch.take<std::byte>(work_bytes)));
    check(GS_CUFFT(cufftXtExec)(handle->value, from, to, forward ? CUFFT_FORWARD : CUFFT_INVERSE));
  };
}

}  // namespace gridstride::fourier
