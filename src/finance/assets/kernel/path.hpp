/// The seam between a model and a product. The model writes what can be observed on each date. A product
/// reads that, and leaves the derivatives of its value by it, the "seeds", which the model's adjoint takes
/// back.
#pragma once

#include <array>
#include <type_traits>

#include "core/loads_ahead.hpp"
#include "core/pinned.hpp"
#include "finance/assets/kernel/program.hpp"

namespace gridstride::finance::assets {

/// Every `stride`-th value of a column, for a hot loop.
template <class Lane>
class Series {
 public:
  GS_INLINE Series(Column<Lane> column, int stride)
      : first_(reinterpret_cast<char*>(pinned(column.data))),
        bytes_(stride * Lanes<Lane>::stride * int{sizeof(Lane)}) {}
  GS_INLINE Lane& operator[](int index) const {
    return *reinterpret_cast<Lane*>(first_ + (std::size_t{static_cast<unsigned>(index)} * bytes_));
  }

 private:
  char* first_;
  unsigned bytes_;
};

/// Values of one kind for each asset, by date.
template <class Lane>
struct ByDate {
  Column<Lane> values;
  /// The distance from one date's values to the next. With zero, only the latest are kept.
  int stride;

  GS_INLINE Lane& operator()(int date, int asset) const { return values[(date * stride) + asset]; }
  [[nodiscard]] GS_INLINE Series<Lane> of(int asset) const { return {values.from(asset), stride}; }
};

template <class Lane>
struct Observations {
  ByDate<Lane> price;
  /// The standard deviation of the log price over the step that ends on the date.
  ByDate<Lane> deviation;
  /// Heston's variance.
  ByDate<Lane> variance;
};

template <class Lane>
struct Path {
  using Real = RealOf<Lane>;

  GS_INLINE Path(const Program<Real>& program, random::LanePaths paths, Column<Lane> memory)
      : program(program), model(program.model), paths(paths), memory(memory) {}

  [[nodiscard]] GS_INLINE Observations<Lane> observed() const {
    return {by_date(program.memory.prices), by_date(program.memory.deviations),
            by_date(program.memory.variances)};
  }
  /// Adds to the derivative of the book's value by a price.
  GS_INLINE void seed(int date, int asset, const Lane& derivative) const {
    if constexpr (std::is_floating_point_v<Lane>) {
      if (derivative == 0) return;
    }
    seeds()(date, asset) += derivative;
    seeded |= 1U << static_cast<unsigned>(date >> model.date_shift);
  }
  /// Those derivatives are zero between paths, since the adjoint clears each that it takes. The ones by the
  /// deviations are cleared as a path starts.
  [[nodiscard]] GS_INLINE ByDate<Lane> seeds() const { return by_date(program.memory.seeds); }
  [[nodiscard]] GS_INLINE ByDate<Lane> deviation_seeds() const {
    return by_date(program.memory.deviation_seeds);
  }
  /// The derivatives by each asset's log price today, of trades that are still to be settled.
  [[nodiscard]] GS_INLINE Column<Lane> start_seeds() const { return memory.from(program.memory.start_seeds); }
  /// One trade at a time may use these, which have room for all its dates.
  [[nodiscard]] GS_INLINE Column<Lane> spare() const { return memory.from(program.memory.spare); }
  /// The stage at which each trade with early exercise ends.
  [[nodiscard]] GS_INLINE Column<Lane> stops() const { return memory.from(program.memory.stops); }

  /// The rest is the model's own. The draws are [step][factor], and an asset's are correlated.
  [[nodiscard]] GS_INLINE Column<Lane> draws() const { return memory.from(program.memory.draws); }
  /// These are laid out likewise: the correlated draws times the inverse of the correlation matrix.
  [[nodiscard]] GS_INLINE Column<Lane> duals() const { return memory.from(program.memory.duals); }
  /// It has the asset's x before each step, until the adjoint puts the derivative by the step's draw there.
  [[nodiscard]] GS_INLINE Column<Lane> tape(int asset) const {
    return memory.from(program.memory.tape + (asset * model.step_count));
  }
  /// For each segment, its dividend over what is left of X, or -1 if nothing is.
  [[nodiscard]] GS_INLINE Column<Lane> drops() const { return memory.from(program.memory.drops); }
  /// For each asset, the likelihood ratio of a move in its starting x. Each one's delta follows those.
  [[nodiscard]] GS_INLINE Column<Lane> scores() const { return memory.from(program.memory.scores); }

  const Program<Real>& program;
  const ModelProgram<Real>& model;
  random::LanePaths paths;
  Column<Lane> memory;
  /// It has a bit for each run of dates with a seed. A barrier seeds few, and the adjoint reads no others.
  mutable unsigned seeded = 0;

 private:
  [[nodiscard]] GS_INLINE ByDate<Lane> by_date(int start) const {
    return {memory.from(start), model.asset_count};
  }
};

/// Adds values to consecutive outputs.
template <class Sink, class Lane, std::size_t count>
GS_INLINE void add_outputs(Sink& sink, int first, const std::array<Lane, count>& values) {
  sink.add(values, [first](int k) { return first + k; });
}

}  // namespace gridstride::finance::assets
