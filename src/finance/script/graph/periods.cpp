#include "finance/script/graph/periods.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace gridstride::finance::script {
namespace {

/// A listing of up to this many nodes is one block, with all its values in registers.
constexpr int most_in_one_block = 2000;
/// A short sequence is repeated until it has about the first of these numbers of nodes. None has more than
/// the second.
constexpr int least_joined = 250;
constexpr int most_joined = 400;
constexpr int longest_period = 16;
/// A sequence must cover this many blocks to be worth the time that it takes to compile.
constexpr int least_covered = 64;

/// Blocks of one kind have the same operations.
using Kinds = std::vector<std::size_t>;

Kinds kinds_of(const Listing& listing) {
  Kinds kinds(listing.block_starts.size() - 1, 1);
  for (std::size_t block = 0; block < kinds.size(); ++block) {
    for (int index = listing.block_starts[block]; index < listing.block_starts[block + 1]; ++index) {
      if (const Op op = listing.nodes[index].op; !is_number(op))
        kinds[block] = mixed_hash(kinds[block], static_cast<std::size_t>(op));
    }
  }
  return kinds;
}

/// Returns the one rotation of a period that stands for all, or nothing if it has a shorter period.
Kinds standard_rotation(Kinds period) {
  const Kinds first = period;
  Kinds least = period;
  for (std::size_t turn = 1; turn < period.size(); ++turn) {
    std::ranges::rotate(period, period.begin() + 1);
    if (period == first) return {};
    least = std::min(least, period);
  }
  return least;
}

/// Returns the sequences of this period that somewhere come twice in a row, and that cover enough blocks.
std::vector<Kinds> sequences_of(const Listing& listing, const Kinds& kinds, int period) {
  struct Found {
    int covered = 0;
    int nodes = 0;
    int most_in_a_row = 0;
  };
  std::map<Kinds, Found> found;
  const auto count = static_cast<int>(kinds.size());
  for (int first = 0, end = 0; first + period < count; first = ++end) {
    while (end + period < count && kinds[end] == kinds[end + period]) ++end;
    if (end - first < period) continue;
    Found& own = found[standard_rotation({kinds.begin() + first, kinds.begin() + first + period})];
    own.covered += end + period - first;
    own.most_in_a_row = std::max(own.most_in_a_row, 1 + ((end - first) / period));
    own.nodes = listing.block_starts[end + period] - listing.block_starts[end];
  }
  std::vector<Kinds> sequences;
  for (const auto& [sequence, own] : found) {
    if (sequence.empty() || own.covered < least_covered || own.nodes > most_joined) continue;
    const auto repeats =
        std::bit_floor<unsigned>(std::clamp(std::min(least_joined / own.nodes, own.most_in_a_row / 6), 1, 8));
    if (repeats * period == 1) continue;
    Kinds& repeated = sequences.emplace_back();
    for (unsigned k = 0; k < repeats; ++k) repeated.insert(repeated.end(), sequence.begin(), sequence.end());
  }
  return sequences;
}

}  // namespace

std::vector<int> joined_blocks(const Listing& listing) {
  const std::vector<int>& starts = listing.block_starts;
  if (starts.back() <= most_in_one_block) return {0, starts.back()};
  Kinds kinds = kinds_of(listing);
  std::vector<int> lengths(kinds.size(), 1);
  for (int period = longest_period; period > 0; --period) {
    for (const Kinds& sequence : sequences_of(listing, kinds, period)) {
      std::vector<std::size_t> places;
      for (auto rest = std::span(kinds);
           !(rest = {std::ranges::search(rest, sequence).begin(), rest.end()}).empty();
           rest = rest.subspan(sequence.size()))
        places.push_back(kinds.size() - rest.size());
      if (places.size() * sequence.size() < least_covered) continue;
      for (const std::size_t place : places) {
        lengths[place] = static_cast<int>(sequence.size());
        // A block that has been joined is like no other from now on.
        for (std::size_t block = place; block < place + sequence.size(); ++block) kinds[block] = block;
      }
    }
  }
  std::vector<int> joined{0};
  for (std::size_t block = 0; block < kinds.size();) joined.push_back(starts[block += lengths[block]]);
  return joined;
}

}  // namespace gridstride::finance::script
