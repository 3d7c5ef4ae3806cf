#include "grid/poisson/electrodes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/require.hpp"
#include "core/views.hpp"

namespace gridstride::grid {
namespace {

constexpr std::size_t max_electrodes = 1000;

std::vector<double> on_host(Context& context, const ConstView& values) {
  return with_number(values.element, [&]<class Number>() {
    std::vector<Number> own(values.size());
    copy(context, values, own);
    return std::vector<double>(own.begin(), own.end());
  });
}

Shape index_of(std::int64_t node, const Shape& shape) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; node /= shape[axis]) index[axis] = node % shape[axis];
  return index;
}

/// Lists the nodes that touch one, at a corner too. The node itself is among them.
void list_touching(std::int64_t node, const Shape& shape, const std::vector<Sides>& sides,
                   std::vector<std::int64_t>& touching) {
  touching.assign(1, node);
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    const std::int64_t place = node / stride % shape[axis];
    const std::size_t level = touching.size();
    for (const std::int64_t next : {place - 1, place + 1}) {
      const std::int64_t wrapped = (next + shape[axis]) % shape[axis];
      if (wrapped != next && sides[axis % sides.size()] != Sides::periodic) continue;
      for (std::size_t k = 0; k < level; ++k) touching.push_back(touching[k] + ((wrapped - place) * stride));
    }
  }
}

}  // namespace

Electrodes::Electrodes(Context& context, const ConstView& fixed, const PoissonOptions& options)
    : shape_(fixed.shape), fixed_(on_host(context, fixed)), owners_(fixed_.size(), -1) {
  options.electrodes.size() > 0 ? follow_labels(on_host(context, options.electrodes))
                                : find_touching(options);
  require(!list_.empty(), "there is no electrode, since no node is {}",
          options.electrodes.size() > 0 ? "numbered" : "fixed");
  for (std::int64_t node = 0; node < std::ssize(owners_); ++node) {
    if (owners_[node] < 0) continue;
    Electrode& own = list_[owners_[node]];
    if (own.nodes++ == 0) own.first_node = index_of(node, shape_);
    own.potential += (fixed_[node] - own.potential) / static_cast<double>(own.nodes);
  }
}

void Electrodes::follow_labels(const std::vector<double>& labels) {
  std::map<double, int> places;
  for (std::int64_t node = 0; node < std::ssize(labels); ++node) {
    const double label = labels[node];
    if (label == 0) continue;
    require(label > 0 && label <= INT32_MAX && label == std::floor(label),
            "an electrode's number must be a whole number from 1, or 0 for none, not {}", label);
    if (std::isnan(fixed_[node]))
      refuse("the node {} is numbered as electrode {}, and is not fixed", shape_text(index_of(node, shape_)),
             label);
    places.try_emplace(label);
    require(places.size() <= max_electrodes, "there are more electrodes than the limit of {}",
            max_electrodes);
  }
  for (auto& [label, place] : places) {
    place = static_cast<int>(list_.size());
    list_.emplace_back().number = static_cast<int>(label);
  }
  std::ranges::transform(labels, owners_.begin(),
                         [&](double label) { return label == 0 ? -1 : places[label]; });
}

void Electrodes::find_touching(const PoissonOptions& options) {
  std::vector<std::int64_t> reached;
  std::vector<std::int64_t> touching;
  for (std::int64_t first = 0; first < std::ssize(fixed_); ++first) {
    if (std::isnan(fixed_[first]) || owners_[first] >= 0) continue;
    require(list_.size() < max_electrodes,
            "the fixed nodes make more electrodes than the limit of {}, as values that vary along a side do; "
            "number the electrodes yourself",
            max_electrodes);
    const int place = owners_[first] = static_cast<int>(list_.size());
    list_.emplace_back().number = place + 1;
    for (reached = {first}; !reached.empty();) {
      list_touching(reached.back(), shape_, options.sides, touching);
      reached.pop_back();
      for (const std::int64_t node : touching) {
        if (owners_[node] >= 0 || fixed_[node] != fixed_[first]) continue;
        owners_[node] = place;
        reached.push_back(node);
      }
    }
  }
}

std::vector<double> Electrodes::totals(std::span<const double> values) const {
  std::vector<double> sums(list_.size());
  for (std::size_t node = 0; node < owners_.size(); ++node) {
    if (owners_[node] >= 0) sums[owners_[node]] += values[node];
  }
  return sums;
}

std::vector<double> Electrodes::raising(std::size_t electrode) const {
  std::vector<double> values = fixed_;
  for (std::size_t node = 0; node < values.size(); ++node) {
    if (!std::isnan(values[node])) values[node] = std::cmp_equal(owners_[node], electrode) ? 1 : 0;
  }
  return values;
}

}  // namespace gridstride::grid
