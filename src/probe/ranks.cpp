/// Messages between ranks, by the route that the solvers' transposes take: host memory on the CPU, and on
/// GPUs peer copies, device pointers or pinned staging.
#include <algorithm>
#include <numeric>

#include "parallel/distributed/transposer.hpp"
#include "probe/experiments.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::probing {
namespace {

using runtime::Split;

/// Times the redistribution of a matrix of words from `rows` to `columns`, as the slowest rank sees it.
Sample time_exchange(Context& own, const Split& rows, const Split& columns, int repeats) {
  runtime::Ranks& ranks = *own.resources().ranks;
  const auto words = [&](Slab down, Slab across) {
    std::vector<std::uint32_t> values(down.count * across.count);
    for (auto row = values.begin(); row != values.end(); row += across.count)
      std::iota(row, row + across.count, (down.first++ * columns.total()) + across.first + 1);
    return values;
  };
  const auto sent = Array<std::uint32_t>::from(own, words(rows[own.rank()], {0, columns.total()}));
  Array<std::uint32_t> received(own, {rows.total(), columns[own.rank()].count});
  const parallel::Transposer transposer(ranks, own.resources().gpu.get(),
                                        {rows, columns, sizeof(std::uint32_t)});
  std::vector<double> seconds;
  for (int repeat = 0; repeat <= repeats; ++repeat) {
    ranks.any(false);  // a barrier, so that the ranks start together
    const runtime::Stopwatch stopwatch;
    transposer.to_columns(sent.data(), received.data());
    own.wait();
    seconds.push_back(ranks.greatest(stopwatch.seconds()));
  }
  verify(received.to_vector(own) == words({0, rows.total()}, columns[own.rank()]), "a message between ranks");
  return summarise({seconds.begin() + 1, seconds.end()});
}

const char* route_name(Context& own) {
  if (own.stream() == nullptr) return "host memory";
  constexpr std::array names{"pinned host memory", "device pointers", "peer copies"};
  return names.at(static_cast<int>(own.resources().ranks->route()));
}

}  // namespace

void rank_messages(ExperimentContext& experiment) {
  const int parts = experiment.caller.ranks();
  if (parts == 1) not_applicable("there is only one rank; use mpirun, or --device gpu:0,1");
  on_every_rank(experiment.caller, [&](Context& own) {
    const bool records = own.rank() == experiment.caller.rank();
    const int repeats = experiment.options().repeats;
    const auto room = static_cast<double>(records ? experiment.room_for(4, 32 * mib) : 32 * mib);
    const auto bytes = static_cast<std::int64_t>(-own.resources().ranks->greatest(-room));
    constexpr std::int64_t width = 4096;
    const std::int64_t lines = bytes / (4 * width);
    // Neighbours are likely to share a node, and the last rank to be furthest away.
    for (int other = 1; other < parts; other = other + 1 == parts ? parts : std::min(2 * other, parts - 1)) {
      const Sample seconds =
          time_exchange(own, Split::all_to(0, lines, parts), Split::all_to(other, width, parts), repeats);
      if (records) experiment.record(phrase("Rank 0 to rank {}", {other}), bytes / seconds, gigabytes);
    }
    const Sample least =
        time_exchange(own, Split::even(parts, parts), Split::even(parts, parts), 10 * repeats);
    const Sample all =
        time_exchange(own, Split::even(lines * parts, parts), Split::even(width, parts), repeats);
    if (!records) return;
    const double latency =
        experiment.record(phrase("A word between every pair of {}", {parts}), least, microseconds);
    const double rate = experiment.record(phrase("From each rank in a transpose over {}", {parts}),
                                          bytes * (parts - 1) / parts / all, gigabytes);
    experiment.conclude("In a transpose each of {} ranks sends {} GB/s, by {}, and the smallest takes {} us.",
                        {parts, rate, route_name(own), latency});
  });
}

}  // namespace gridstride::probing
