#include "parallel/hash_slots.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::parallel {
namespace {

constexpr int hash_threads = 256;

template <class Slots>
__global__ void __launch_bounds__(hash_threads)
    pass_kernel(Pass pass, const __grid_constant__ HashBatch batch, std::int64_t count,
                unsigned long long* total) {
  const Slots slots(batch);
  unsigned own = 0;
  const auto sweep = [&](Pass chosen) GS_INLINE_LAMBDA {
    for (std::int64_t k = (std::int64_t{blockIdx.x} * hash_threads) + threadIdx.x; k < count;
         k += std::int64_t{gridDim.x} * hash_threads) {
      own += slots.run(chosen, k) ? 1 : 0;
    }
  };
  // The two commonest passes get their own loops, in which the pass is a compile-time constant.
  if (pass == Pass::find) {
    sweep(Pass::find);
  } else if (pass == Pass::insert) {
    sweep(Pass::insert);
  } else {
    sweep(pass);
  }
  for (int half = 16; half > 0; half /= 2) own += __shfl_down_sync(~0U, own, half);
  if (threadIdx.x % 32 == 0 && own != 0) atomicAdd(total, own);
}

}  // namespace

std::int64_t run_pass_on_gpu(runtime::Gpu& gpu, Pass pass, const HashBatch& batch, std::int64_t count) {
  runtime::Scratch scratch(gpu);
  auto* total = scratch.zeros<unsigned long long>(1);
  const int keys_a_thread = count > 1 << 24 ? 16 : 1;
  with_slots(batch, [&]<class Slots>() {
    gpu.launch("hashing", pass_kernel<Slots>,
               {runtime::blocks_for(count, keys_a_thread * hash_threads), hash_threads}, pass, batch, count,
               total);
  });
  return static_cast<std::int64_t>(gpu.download(total));
}

}  // namespace gridstride::parallel
