/// The operations that reach beyond arithmetic: a path's draws, its tables and its outputs.
#pragma once

#include "finance/pricing/node_sums.hpp"
#include "finance/script/kernel/curve_tables.hpp"
#include "finance/script/kernel/operations.hpp"
#include "random/draws.hpp"

namespace gridstride::finance::script {

/// An operation whose operands and result are places in a path's memory. The operation is in the low byte of
/// the first member, and the result's place is above that.
struct alignas(16) Instruction {
  int op_and_result;
  int a;
  int b;
  int c;
};

/// A path's memory has any stored draws, then its sets of sums by node, any that is reserved for routines,
/// and its values.
template <class Real>
struct Program {
  random::Draws<Real> draws;
  bool stores_draws;
  const Real* look_ups;
  /// Only an interpreter reads these. The numbers are the graph's literals and constants.
  const Instruction* instructions;
  int instruction_count;
  int look_up_count;
  const Real* numbers;
  CurveTables curve;
  int first_reserved;
  int first_node_sum;
  int node_sets;
  int memory_size;
  int outputs;
  int sample_values;
};

/// Reads what no kernel writes, so that a GPU's compiler may move the load ahead of stores.
template <class T>
GS_INLINE T read_only(const T* place) {
#ifdef __CUDA_ARCH__
  return __ldg(place);
#else
  return *place;
#endif
}

template <class Lane, class Sink>
class Path {
  using Real = RealOf<Lane>;

 public:
  /// The `node_sums` must be zero, and are left so. `samples` is where the lane's first sample goes.
  GS_INLINE Path(const Program<Real>& program, random::LanePaths paths, std::int64_t path_count,
                 Column<Lane> memory, Lane* node_sums, Sink& sink, Real* samples)
      : program(program),
        memory(memory),
        paths_(paths),
        present_(random::present<Lane>(paths, path_count)),
        node_sums_(node_sums),
        sink_(sink),
        samples_(samples) {}

  GS_INLINE void store_draws() const { random::fill_normals(program.draws, paths_, memory); }

  [[nodiscard]] GS_INLINE std::array<Lane, 4> philox(int block) const {
    using random::philox_tails;  // a SIMD lane finds its own by argument-dependent lookup
    return philox_tails<Lane>(program.draws, paths_, block);
  }

  [[nodiscard]] GS_INLINE Lane look_up(const Lane& place, int table, int row) const {
    if constexpr (std::is_floating_point_v<Lane>) {
      const Real* column = program.look_ups + static_cast<unsigned>(table + static_cast<int>(place));
      return read_only(column + (row * node_count));
    } else {
      using Table = std::array<Real, node_count>;
      return Lanes<Lane>::look_up(reinterpret_cast<const Table*>(program.look_ups + table)[row], place);
    }
  }

  [[nodiscard]] GS_INLINE Column<Lane> reserved() const { return memory.from(program.first_reserved); }

  /// A spline's table has the number of its terms. Each is a weight times the distance of x from a knot,
  /// which is kept between two bounds.
  template <bool is_slope>
  [[nodiscard]] GS_INLINE Lane spline(const Lane& x, Lane sum, int table) const {
    using L = Lanes<Lane>;
    const Real* term = program.look_ups + table;
    GS_NO_UNROLL
    for (int left = static_cast<int>(read_only(term++)); left > 0; --left, term += 4) {
      const Lane weight(read_only(term));
      const Lane distance = x - Lane(read_only(term + 1));
      const Lane least(read_only(term + 2));
      const Lane most(read_only(term + 3));
      if constexpr (is_slope) {
        sum += L::if_greater(distance, least, L::if_greater(most, distance, weight));
      } else {
        sum = L::fma(weight, L::min(L::max(distance, least), most), sum);
      }
    }
    return sum;
  }

  GS_INLINE void sum(const Lane& value, int output) const {
    sink_.add(std::array{if_present(value)}, [output](int /*k*/) { return output; });
  }

  /// The outputs must differ. Each sum has the same bits as it would have by itself.
  template <std::size_t count>
  GS_INLINE void sums(std::array<Lane, count> values, const int* outputs) const {
    GS_UNROLL
    for (std::size_t k = 0; k < count; ++k) values[k] = if_present(values[k]);
    sink_.add(values, [outputs](int k) { return read_only(outputs + k); });
  }

  GS_INLINE void record(const Lane& value, int sample) const {
    Real* const place = samples_ + (std::int64_t{sample} * montecarlo::tile_paths);
    if constexpr (std::is_floating_point_v<Lane>) {
      *place = value;
    } else {
      value.store(place);
    }
  }

  GS_INLINE void spread(const Lane& place, const Lane& value, int set) const {
    add_to_node_sums(place, if_present(value), node_set(node_sums_, set));
  }
  GS_INLINE void flush(int set, int output) const { flush_nodes(node_set(node_sums_, set), output, sink_); }

  const Program<Real>& program;
  Column<Lane> memory;

 private:
  [[nodiscard]] GS_INLINE Lane if_present(const Lane& value) const {
    return Lanes<Lane>::if_greater(present_, Lane(0), value);
  }

  random::LanePaths paths_;
  Lane present_;
  Lane* node_sums_;
  Sink& sink_;
  Real* samples_;
};

}  // namespace gridstride::finance::script
