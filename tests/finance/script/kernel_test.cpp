/// The source of a compiled kernel. Compiling it needs CUDA, but no GPU.
#include <gmock/gmock.h>

#include "finance/script/graph/cuda_source.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/compiled_kernel.hpp"
#endif

namespace gridstride::finance::script {
namespace {

/// Returns the kernel of a call on a walk, whose strike and steps are constants.
CudaKernel kernel_of_a_walk(double strike, int steps) {
  Graph graph(/*has_adjoint=*/false);
  Value level = graph.constant(strike + 1);
  for (int step = 0; step < steps; ++step) {
    graph.cut();
    const Value normal = graph.add(Op::normal, graph.add(Op::philox, 0, 0, step), 0, 0);
    level = level * exp2_bounded(normal * graph.constant(1 / (strike + step)));
  }
  graph.cut();
  graph.sum(maximum(level - graph.constant(strike), 0), 0);
  return write_kernel(Listing(graph), {sizeof(float), false, false, 0});
}

TEST(ScriptKernel, HasOneSourceForAnyConstantsAndHoldsNoneOfThem) {
  const std::string source = kernel_of_a_walk(98765, 40).source;
  EXPECT_THAT(source, ::testing::HasSubstr(kernel_name));
  EXPECT_THAT(source, ::testing::Not(::testing::HasSubstr("98765")));
  EXPECT_EQ(kernel_of_a_walk(12.5, 40).source, source);
  EXPECT_LT(kernel_of_a_walk(12.5, 400).source.size(), 2 * source.size());
}

#if GRIDSTRIDE_CUDA
TEST(ScriptKernel, CompilesToMachineCodeForOneKindOfCard) {
  const CudaKernel kernel = kernel_of_a_walk(100, 8);
  const runtime::KernelSource source{kernel.source, kernel_headers(), kernel_name};
  EXPECT_THAT(runtime::compile_kernel(source, 90), ::testing::StartsWith("\177ELF"));
  EXPECT_NE(runtime::kernel_identity(source, 90), runtime::kernel_identity(source, 80));
  EXPECT_NE(runtime::kernel_identity(source, 90),
            runtime::kernel_identity({kernel.source, {}, kernel_name}, 90));
}
#endif

}  // namespace
}  // namespace gridstride::finance::script
