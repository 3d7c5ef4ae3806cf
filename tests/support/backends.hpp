#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "gridstride/gridstride.hpp"
#include "runtime/resources.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride::testing {

/// A test with a context on one back end: "gpu", "cpu" or an instruction set. It is skipped if the machine
/// lacks that, unless that is the GPU and GRIDSTRIDE_REQUIRE_GPU is set.
class OnBackend : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      context_.emplace(options());
    } catch (const RunError& error) {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment
      if (is_gpu() && std::getenv("GRIDSTRIDE_REQUIRE_GPU") != nullptr) FAIL() << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  static bool is_gpu() { return GetParam() == "gpu"; }
  static ContextOptions options(int threads = 0) {
    if (is_gpu()) return {.device = "gpu"};
    return {
        .device = "cpu", .threads = threads, .instruction_set = GetParam() == "cpu" ? "auto" : GetParam()};
  }
  /// Another context, that shares out work differently: on a GPU few warps, short rounds, and at 7 `ways` no
  /// shared memory at all.
  static Context split(int ways) {
    Context other(options(ways));
#if GRIDSTRIDE_CUDA
    if (is_gpu()) {
      other.resources().gpu->limits() = {.multiprocessors = 2 * ways,
                                         .warps_per_block = ways,
                                         .shared_bytes_per_block = ways == 7 ? 0 : std::size_t{48} << 10U,
                                         .scratch_bytes = std::size_t{40'000} * ways,
                                         .items_per_call = 10'000 * ways};
    }
#endif
    return other;
  }
  Context& context() { return context_.value(); }  // NOLINT(*-unchecked-optional-access): SetUp filled it

 private:
  std::optional<Context> context_;
};

inline std::string backend_name(const ::testing::TestParamInfo<std::string>& info) {
  return info.param;
}

}  // namespace gridstride::testing

#ifdef __aarch64__
#define GS_BASELINE_SET "neon"
#define GS_INSTRUCTION_SETS "neon"
#else
#define GS_BASELINE_SET "sse2"
#define GS_INSTRUCTION_SETS "sse2", "avx2", "avx512"
#endif

#define ON_EVERY_BACKEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(GS_INSTRUCTION_SETS, "gpu"), testing::backend_name)
/// For statistical tests, which are slow and gain nothing from each instruction set.
#define ON_BOTH_DEVICES(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("auto", "gpu"), testing::backend_name)
