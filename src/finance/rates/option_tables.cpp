#include "finance/rates/option_tables.hpp"

#include <algorithm>

namespace gridstride::finance::rates {
namespace {

/// Cash flows on the grid, which belong to another.
struct FlowsView {
  int first;
  std::span<const double> amounts;

  [[nodiscard]] int last() const { return first + static_cast<int>(amounts.size()) - 1; }
};

FlowsView flows_of(const GridOption& option, bool carrier) {
  static constexpr std::array bond{1.0};
  if (!carrier) return {option.flows.first, option.flows.amounts};
  if (option.carrier.amounts.empty()) return {option.flows.first, bond};
  return {option.carrier.first, option.carrier.amounts};
}

/// Calls `set(i, multiple)` for the floating coupon of each period from `period` on, and returns the multiple
/// of the bond at `period`. This is summation by parts.
template <class Set>
double by_parts(const FlowsView& flows, int period, const Set& set) {
  double later = 0;
  for (int point = flows.last(); point >= period; --point) {
    if (point >= flows.first) later += flows.amounts[point - flows.first];
    if (point > period) set(point - 1, -later);
  }
  return later;
}

/// Divides sorted entries into quads. A trade is at most once in a quad, so that no two lanes of a warp add
/// to one output, and a Bermudan's decisions are made in order.
std::vector<std::span<const OptionEntry>> quads_of(std::span<const OptionEntry> entries, bool recording) {
  std::vector<std::span<const OptionEntry>> quads;
  for (auto first = entries.begin(); first != entries.end(); first += std::ssize(quads.back())) {
    const auto may_join = [&](auto next) {
      return (next->decision >= 0) == (first->decision >= 0) &&
             (recording || std::ranges::find(first, next, next->trade, &OptionEntry::trade) == next);
    };
    auto last = first + 1;
    while (last != entries.end() && last - first < group_size && may_join(last)) ++last;
    quads.emplace_back(first, last);
  }
  return quads;
}

}  // namespace

template <class Real>
void OptionTables<Real>::add_blocks(int period, std::span<OptionEntry> entries, bool recording) {
  // Options of similar length share a quad. Those of one Bermudan end together, so they stay in order.
  std::ranges::stable_sort(entries, {}, [](const OptionEntry& entry) {
    return std::pair(entry.decision >= 0, -entry.option->flows.last());
  });
  std::vector<Entries> quads = quads_of(entries, recording);
  std::ranges::stable_sort(quads, {}, [](Entries quad) { return -quad[0].option->flows.last(); });
  for (std::size_t first = 0; first < quads.size(); first += block_quads) {
    const auto own =
        std::span(quads).subspan(first, std::min<std::size_t>(block_quads, quads.size() - first));
    blocks.push_back({.flows = add_rows(period, own, false),
                      .carriers = residuals_ ? add_rows(period, own, true) : BlockRows{},
                      .first_quad = static_cast<int>(option_quads.size()),
                      .quads = static_cast<int>(own.size())});
    for (const Entries quad : own) add_quad(quad);
  }
}

template <class Real>
void OptionTables<Real>::add_quad(Entries entries) {
  OptionQuad<Real>& quad = option_quads.emplace_back();
  quad.trades.fill(spare_);
  quad.residuals.fill(spare_);
  quad.first_decision = static_cast<int>(decisions.size());
  for (std::size_t k = 0; k < entries.size(); ++k) {
    const OptionEntry& entry = entries[k];
    quad.shares[k] = Real(entry.share);
    quad.floors[k] = Real(entry.floor);
    quad.weights[k] = Real(entry.weight);
    quad.trades[k] = entry.trade;
    quad.residuals[k] = entry.residual;
    if (entry.decision < 0) continue;
    ++quad.decisions;
    decisions.push_back(entry.decision);
  }
}

template <class Real>
BlockRows OptionTables<Real>::add_rows(int period, std::span<const Entries> quads, bool carriers) {
  BlockRows matrix{.ends = {}, .first = static_cast<int>(rows.size()), .count = block_quads};
  for (std::size_t quad = 0; quad < quads.size(); ++quad) {
    for (const OptionEntry& entry : quads[quad])
      matrix.ends[quad] = std::max(matrix.ends[quad], flows_of(*entry.option, carriers).last());
  }
  for (int quad = block_quads - 1; quad > 0; --quad)
    matrix.ends[quad - 1] = std::max(matrix.ends[quad - 1], matrix.ends[quad]);

  // This has the first row of each group of forwards and quad.
  std::vector<std::array<int, block_quads>> places;
  for (int group = period; group < matrix.ends[0]; group += group_size) {
    auto& place = places.emplace_back();
    for (int quad = 0; quad < block_quads; ++quad) {
      place[quad] = matrix.first + matrix.count;
      if (group < matrix.ends[quad]) matrix.count += group_size;
    }
  }
  rows.resize(rows.size() + matrix.count);
  for (std::size_t quad = 0; quad < quads.size(); ++quad) {
    for (std::size_t k = 0; k < quads[quad].size(); ++k) {
      const auto set = [&](int i, double multiple) {
        rows[places[(i - period) / group_size][quad] + ((i - period) % group_size)][k] = Real(multiple);
      };
      rows[matrix.first + quad][k] = Real(by_parts(flows_of(*quads[quad][k].option, carriers), period, set));
    }
  }
  return matrix;
}

template <class Real>
void OptionTables<Real>::add_strip(std::span<const OptionEntry> entries) {
  const int first = entries[0].option->flows.first;
  const auto first_caplet = static_cast<int>(caplets.size());
  for (const OptionEntry& entry : entries) {
    std::array<Real, 2> coupons{};
    const double bond = by_parts(flows_of(*entry.option, false), first,
                                 [&](int i, double multiple) { coupons[i - first] = Real(multiple); });
    caplets.push_back({Real(bond), coupons[0], coupons[1], Real(entry.share * entry.weight)});
    caplet_outputs.push_back({Real(entry.share), entry.trade, entry.residual});
  }
  caplets.resize(round_up<std::size_t>(caplets.size(), warp_size));
  caplet_outputs.resize(caplets.size(), {0, -1, -1});
  strips.push_back({first, entries[0].option->flows.last(), first_caplet, static_cast<int>(caplets.size())});
}

template struct OptionTables<float>;
template struct OptionTables<double>;

}  // namespace gridstride::finance::rates
