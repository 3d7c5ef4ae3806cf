/// A card's copy engines can reach only pinned pages. For pageable memory the driver first copies to a pinned
/// buffer of its own, on one core. Small copies are all overhead either way.
#include "core/figures.hpp"
#include "probe/kernels.cuh"

namespace gridstride::probing {

void transfers(ExperimentContext& experiment) {
  const std::int64_t most = experiment.room_for(1, 64 * mib);
  Array<std::uint32_t> device(experiment.context, {most / 4});
  std::vector<std::uint32_t> pageable(most / 4);
  const auto pinned = runtime::allocate_pinned<std::uint32_t>(most / 4);
  const GpuCondition& card = experiment.info().condition;
  if (card.pcie_lanes < card.pcie_max_lanes)
    experiment.note(phrase("The link uses {} of its {} lanes.",
                           {card.pcie_lanes.value_or(0), card.pcie_max_lanes.value_or(0)}));
  experiment.axis("Bytes");

  const auto round_trip = [&](const std::string& kind, std::uint32_t* host, std::int64_t bytes) {
    const auto measure = [&](const std::string& series, void* to, const void* from) {
      const Sample seconds = experiment.wall_time([&] { experiment.gpu().copy(to, from, bytes); });
      return experiment.plot(series, static_cast<double>(bytes), bytes / seconds, gigabytes,
                             link_rate(experiment));
    };
    write_words(host, bytes / 4);
    poison(experiment, device);
    const double up = measure(kind + " to card", device.data(), host);
    std::fill_n(host, bytes / 4, 0);
    measure(kind + " to host", host, device.data());
    verify_words(kind + " memory, to the card and back", host, bytes / 4);
    return up;
  };
  std::vector<std::array<double, 3>> rows;
  for (std::int64_t bytes = 4 * kib; bytes <= most; bytes *= 4) {
    rows.push_back({static_cast<double>(bytes), round_trip("Pinned", pinned.get(), bytes),
                    round_trip("Pageable", pageable.data(), bytes)});
  }
  const auto [largest, from_pinned, from_pageable] = rows.back();
  const auto half = std::ranges::find_if(rows, [&](const auto& row) { return 2 * row[1] >= rows.back()[1]; });
  experiment.conclude(
      "Pinned memory goes to the card at {} GB/s, {} times as fast as pageable. A copy needs {} to reach "
      "half of that.",
      {from_pinned, from_pinned / from_pageable, size_text((*half)[0])});
}

}  // namespace gridstride::probing
