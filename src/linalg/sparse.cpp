#include <algorithm>
#include <limits>
#include <utility>

#include "core/require.hpp"
#include "core/views.hpp"
#include "linalg/backends.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

template <class T>
std::vector<T> on_host(Context& context, const ConstView& view) {
  std::vector<T> host(view.size());
  copy(context, view, host);
  return host;
}

/// Validates the CSR pattern. A kernel that followed a bad index would fault and lose the GPU context.
template <class Index>
void check_pattern(std::int64_t columns, const std::vector<Index>& offsets,
                   const std::vector<Index>& indices) {
  require(columns >= 0 && columns <= std::numeric_limits<Index>::max(),
          "a matrix with {} indices cannot have {} columns", name(element_of<Index>), columns);
  require(offsets.front() == 0 && offsets.back() == std::ssize(indices),
          "offsets must run from 0 to the {} entries, not from {} to {}", indices.size(), offsets.front(),
          offsets.back());
  const auto fall = std::ranges::is_sorted_until(offsets);
  require(fall == offsets.end(), "row {} ends before it starts", fall - offsets.begin() - 1);
  const auto stray =
      std::ranges::find_if(indices, [&](Index column) { return column < 0 || column >= columns; });
  if (stray != indices.end())
    refuse("entry {} is in column {}, but the columns are 0 to {}", stray - indices.begin(), *stray,
           columns - 1);
}

/// Sorts each row and adds up its repeated columns, which cuSPARSE does not allow.
template <class Index, class Real>
void tidy_rows(std::vector<Index>& offsets, std::vector<Index>& indices, std::vector<Real>& values) {
  std::vector<std::pair<Index, Real>> entries;
  Index kept = 0;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    entries.clear();
    for (Index k = std::exchange(offsets[row], kept); k < offsets[row + 1]; ++k)
      entries.emplace_back(indices[k], values[k]);
    const auto column_of = &std::pair<Index, Real>::first;
    if (!std::ranges::is_sorted(entries, {}, column_of)) std::ranges::stable_sort(entries, {}, column_of);
    for (const auto& [column, value] : entries) {
      if (kept > offsets[row] && indices[kept - 1] == column) {
        values[kept - 1] += value;
      } else {
        indices[kept] = column;
        values[kept++] = value;
      }
    }
  }
  offsets.back() = kept;
  indices.resize(kept);
  values.resize(kept);
}

template <class Index, class Real>
void multiply_on_cpu(int threads, const SparseMatrix::Storage& matrix, const Real* x, Real* y, Real alpha,
                     Real beta) {
  const auto* offsets = matrix.offsets.as<Index>();
  const auto* indices = matrix.indices.as<Index>();
  const auto* values = matrix.values.as<Real>();
  runtime::share_out(threads, matrix.rows, 256, [=](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      Real sum = 0;
      for (Index k = offsets[row]; k < offsets[row + 1]; ++k) sum += values[k] * x[indices[k]];
      y[row] = (alpha * sum) + (beta != 0 ? beta * y[row] : 0);
    }
  });
}

}  // namespace

SparseMatrix::SparseMatrix(Context& context, std::int64_t columns, const ConstView& offsets,
                           const ConstView& indices, const ConstView& values)
    : storage_(std::make_shared<Storage>()) {
  require_real("values", values);
  require_element("offsets", offsets, {Element::i32, Element::i64});
  require_list("indices", indices, offsets.element, values.size());
  require(offsets.size() >= 1, "offsets must have one element more than there are rows");
  const auto keep = [&](const ConstView& given) {
    const auto& memory =
        storage_->memory.emplace_back(detail::allocate(context, given.size(), size_of(given.element)));
    View own(memory.get(), given.element, {given.size()}, context.stream() != nullptr);
    copy(context, given, own);
    return own;
  };
  storage_->rows = offsets.size() - 1;
  storage_->columns = columns;
  with_type<std::int32_t, std::int64_t>(offsets.element, [&]<class Index>() {
    with_real(values.element, [&]<class Real>() {
      auto own_offsets = on_host<Index>(context, offsets);
      auto own_indices = on_host<Index>(context, indices);
      auto own_values = on_host<Real>(context, values);
      check_pattern(columns, own_offsets, own_indices);
      tidy_rows(own_offsets, own_indices, own_values);
      storage_->offsets = keep(own_offsets);
      storage_->indices = keep(own_indices);
      storage_->values = keep(own_values);
    });
  });
}

std::int64_t SparseMatrix::rows() const {
  return storage_->rows;
}

std::int64_t SparseMatrix::columns() const {
  return storage_->columns;
}

void SparseMatrix::multiply(Context& context, const ConstView& x, const View& y, double alpha,
                            double beta) const {
  Storage& matrix = *storage_;
  require_list("x", x, matrix.values.element, matrix.columns);
  require_list("y", y, matrix.values.element, matrix.rows);
  require_apart("y", y, x);
  runtime::Workspace work(context);
  require(work.holds(matrix.offsets), "the matrix is not on this context's device");
  if (matrix.rows == 0) return;
  const ConstView in = work.in(x);
  const View out = beta == 0 ? work.out(y) : work.in_out(y);
  work.run([&](auto& gpu) { linalg::multiply_on_gpu(gpu, matrix, in.data, out.data, alpha, beta); },
           [&](auto& cpu) {
             with_type<std::int32_t, std::int64_t>(matrix.offsets.element, [&]<class Index>() {
               with_real(x.element, [&]<class Real>() {
                 multiply_on_cpu<Index>(cpu.threads, matrix, x.as<Real>(), y.as<Real>(),
                                        static_cast<Real>(alpha), static_cast<Real>(beta));
               });
             });
           });
}

}  // namespace gridstride
