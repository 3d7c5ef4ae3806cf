#include "gridstride/probe.hpp"

#include <algorithm>
#include <array>

#include "core/require.hpp"
#include "probe/experiments.hpp"

namespace gridstride {
namespace {

using namespace probing;

struct Entry {
  const char* name;
  ExperimentBody* run;
  bool on_cpu;
  const char* question;
};

#define GS_ANYWHERE(experiment) experiment, true
#if GRIDSTRIDE_CUDA
#define GS_ON_GPU(experiment) experiment, false
#else
#define GS_ON_GPU(experiment) nullptr, false
#endif

constexpr auto entries = std::to_array<Entry>({
    {"bandwidth", GS_ANYWHERE(bandwidth), "How fast can memory be read, written and copied?"},
    {"arithmetic", GS_ANYWHERE(arithmetic), "How fast are FP32, FP64, TF32 and special functions?"},
    {"intensity", GS_ANYWHERE(intensity), "When does arithmetic, and not memory, set the time?"},
    {"caches", GS_ANYWHERE(caches), "How large is each cache, and how long does a load wait?"},
    {"accuracy", GS_ANYWHERE(accuracy), "How much does a long sum lose to rounding?"},
    {"fma", GS_ANYWHERE(fused_multiply_add), "What does fusing a multiply and an add gain?"},
    {"sort", GS_ANYWHERE(sorting), "How fast are keys sorted?"},
    {"stride", GS_ON_GPU(stride), "What does it cost to skip elements?"},
    {"offset", GS_ON_GPU(offset), "What does a misaligned start cost?"},
    {"cached-loads", GS_ON_GPU(cached_loads), "What does the first-level cache do for a stencil?"},
    {"constant", GS_ON_GPU(constant_memory), "When is constant memory fast?"},
    {"local", GS_ON_GPU(local_memory), "What does an index known only at run time cost a thread's array?"},
    {"spills", GS_ON_GPU(spills), "What happens when a kernel runs out of registers?"},
    {"shared", GS_ON_GPU(shared_memory), "How fast is shared memory, with and without bank conflicts?"},
    {"transpose", GS_ON_GPU(transposes), "What do a shared tile and its padding do for a transpose?"},
    {"async-copy", GS_ON_GPU(async_copy), "What do asynchronous copies to shared memory gain?"},
    {"occupancy", GS_ON_GPU(occupancy), "How many warps does it take to keep memory busy?"},
    {"ilp", GS_ON_GPU(parallel_instructions), "Can independent instructions stand in for warps?"},
    {"reductions", GS_ON_GPU(reductions), "Which is the best way to finish a sum?"},
    {"sync", GS_ON_GPU(synchronisation), "What does each way for threads to meet cost?"},
    {"launch", GS_ON_GPU(launches), "What does it cost to start a kernel?"},
    {"transfers", GS_ON_GPU(transfers), "How fast do pageable and pinned memory cross the bus?"},
    {"managed", GS_ON_GPU(managed_memory), "How fast does managed memory migrate?"},
    {"slices", GS_ON_GPU(slices), "How should part of an array be sent?"},
    {"overlap", GS_ON_GPU(overlap), "How much of a transfer can streams hide?"},
    {"streams", GS_ON_GPU(streams), "What waits for what?"},
    {"peer", GS_ON_GPU(peers), "How fast do cards copy to each other?"},
    {"ranks", GS_ANYWHERE(rank_messages), "How fast do ranks send to each other?"},
});

}  // namespace

std::vector<Experiment> experiments() {
  std::vector<Experiment> list(entries.size());
  std::ranges::transform(entries, list.begin(), [](const Entry& entry) {
    return Experiment{entry.name, entry.question, entry.on_cpu};
  });
  return list;
}

Finding probe(Context& context, std::string_view experiment, const ProbeOptions& options) {
  const auto* entry = std::ranges::find(entries, experiment, &Entry::name);
  require(entry != entries.end(), "there is no experiment '{}'", experiment);
  return ExperimentContext::run(context, options, entry->name, [&](ExperimentContext& setup) {
    if (!setup.card && !entry->on_cpu) not_applicable("it needs a GPU");
    entry->run(setup);
  });
}

}  // namespace gridstride
