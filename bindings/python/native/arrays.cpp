/// The grid solvers and the building blocks.
#include <cstring>

#include "core/require.hpp"
#include "gridstride/gridstride.hpp"
#include "io/arrays/grid_names.hpp"
#include "session.hpp"

namespace gridstride::python {

template <>
inline constexpr std::string_view argument_of<ConvolveMode> = "mode";
template <>
inline constexpr std::string_view argument_of<ConvolveEdge> = "edge";

namespace {

using In = const ConstView&;
using Out = const View&;
using Text = const std::string&;
/// Spacing, coordinates, periodic, period.
using Axes = const std::vector<std::tuple<double, std::vector<double>, bool, std::optional<double>>>&;

std::vector<GridAxis> grid_of(Axes axes) {
  std::vector<GridAxis> grid;
  grid.reserve(axes.size());
  for (const auto& axis : axes) grid.push_back(std::make_from_tuple<GridAxis>(axis));
  return grid;
}

template <auto function>
void over_all_axes(Context& context, In f, Out result, Axes axes, int accuracy, DerivativeMethod method) {
  function(context, f, result, grid_of(axes), accuracy, method);
}

/// Sets every element to the one of `value`.
void spread(Context& context, In value, Out array) {
  copy_strided(context, value, Shape(array.rank()), array);
}

void define_grids(nb::module_& module) {
  define(
      module, "derivative",
      +[](Context& context, In f, Out result, int axis, Axes axes, int order, int accuracy,
          DerivativeMethod method) {
        derivative(context, f, result, axis, grid_of(axes).at(0), {order, accuracy, method});
      });
  define(module, "gradient", over_all_axes<gradient>);
  define(module, "laplacian", over_all_axes<laplacian>);
  module.def("even_spacing", even_spacing);
  define(
      module, "convolve",
      +[](Context& context, In x, In h, Out y, ConvolveMode mode, ConvolveMethod method, ConvolveEdge edge,
          std::optional<int> axis) { convolve(context, x, h, y, {mode, method, edge, axis}); });
  module.def(
      "convolved_shape",
      [](const Shape& x, const Shape& h, Text mode, std::optional<int> axis) {
        return convolved_shape(x, h, io::choose<ConvolveMode>("mode", mode), axis);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  define(module, "fft", fft);
  define(module, "inverse_fft", inverse_fft);
  module.def("fast_length", fast_length);
}

void define_sums(nb::module_& module) {
  static constexpr int pickle_version = 1;
  nb::class_<ExactSum>(module, "ExactSum")
      .def(nb::init<>())
      .def("merge", [](ExactSum& self, const ExactSum& other) { self += ExactSum(other); })
      .def("rounded", [](const ExactSum& self, Text dtype) { return self.rounded(element_named(dtype)); })
      .def("__getstate__",
           [](const ExactSum& self) { return std::tuple(pickle_version, nb::bytes(&self, sizeof(self))); })
      .def("__setstate__", [](ExactSum& self, const std::tuple<int, nb::bytes>& pickled) {
        const auto& [version, state] = pickled;
        require(version == pickle_version && state.size() == sizeof(self),
                "this ExactSum is of a newer gridstride");
        std::memcpy(static_cast<void*>(&self), state.data(), sizeof(self));
      });
  define(module, "exact_sum", exact_sum);
  define(module, "exact_dot", exact_dot);
  define(module, "sum", sum);
  define(module, "dot", dot);
  define<void, In, In, Out>(module, "segmented_sum", segmented_sum);
  define<void, In, Out>(module, "row_sums", segmented_sum);
}

void define_blocks(nb::module_& module) {
  define(module, "spread", spread);
  define(
      module, "axpy", +[](Context& context, double a, In x, In y, Out result) {
        require(result.data != x.data || x.data == y.data, "out may be y, but not x");
        copy(context, y, result);
        axpy(context, a, x, result);
      });
  define(module, "add", add);
  define(module, "inclusive_scan", inclusive_scan);
  define(module, "exclusive_scan", exclusive_scan);
  define(module, "compact", compact);
  define(
      module, "sort", +[](Context& context, In keys, Out sorted) {
        copy(context, keys, sorted);
        sort(context, sorted);
      });
  define(
      module, "sort_by_key", +[](Context& context, In keys, In values, Out sorted, Out moved) {
        copy(context, keys, sorted);
        copy(context, values, moved);
        sort(context, sorted, moved);
      });
  define(module, "histogram", histogram);
  define(module, "transpose", transpose);
  define(module, "copy_strided", copy_strided);
}

void define_hash_table(nb::module_& module) {
  nb::class_<HashTable>(module, "HashTable")
      .def_prop_ro("size", &HashTable::size)
      .def_prop_ro("capacity", &HashTable::capacity);
  define(
      module, "hash_table", +[](Context& context, Text key, Text value, std::int64_t capacity, double load) {
        return HashTable(context, element_named(key), element_named(value), capacity, load);
      });
  define(
      module, "hash_insert", +[](Context& context, HashTable& table, In keys, In values, bool adding) {
        return adding ? table.insert_or_add(context, keys, values) : table.insert(context, keys, values);
      });
  define(
      module, "hash_find",
      +[](Context& context, HashTable& table, In keys, In absent, Out values, Out found) {
        spread(context, absent, values);
        table.find(context, keys, values, found);
      });
  define(
      module, "hash_erase",
      +[](Context& context, HashTable& table, In keys) { return table.erase(context, keys); });
  define(module, "hash_clear", +[](Context& context, HashTable& table) { table.clear(context); });
  define(
      module, "hash_entries", +[](Context& context, HashTable& table, Out keys, Out values) {
        table.entries(context, keys, values);
      });
}

void define_linalg(nb::module_& module) {
  define(
      module, "gemm",
      +[](Context& context, In a, In b, Out c, double alpha, double beta, bool transpose_a, bool transpose_b,
          bool tf32) { gemm(context, a, b, c, {alpha, beta, transpose_a, transpose_b, tf32}); });
  define(module, "lu_solve", lu_solve);
  define(module, "cholesky_solve", cholesky_solve);
  define(module, "contract", contract);
  module.def("contracted_shape", contracted_shape);
  nb::class_<SparseMatrix>(module, "SparseMatrix").def_prop_ro("rows", &SparseMatrix::rows);
  define(
      module, "sparse_matrix",
      +[](Context& context, std::int64_t columns, In offsets, In indices, In values) {
        return SparseMatrix(context, columns, offsets, indices, values);
      },
      keeping_session);
  define(
      module, "sparse_multiply",
      +[](Context& context, SparseMatrix& matrix, In x, Out y, double alpha, double beta) {
        matrix.multiply(context, x, y, alpha, beta);
      });
}

}  // namespace

void define_arrays(nb::module_& module) {
  define_grids(module);
  define_poisson(module);
  define_sums(module);
  define_blocks(module);
  define_hash_table(module);
  define_linalg(module);
}

}  // namespace gridstride::python
