#include <limits>

#include "core/require.hpp"
#include "core/views.hpp"
#include "linalg/backends.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace linalg {

void require_matrices(std::string_view what, const ConstView& view, Element element) {
  require_element(what, view, {element});
  require(view.rank() == 2 || view.rank() == 3, "{} must be a matrix or a batch of them, but its shape is {}",
          what, shape_text(view.shape));
}

int extent(const ConstView& view, int back) {
  const std::int64_t value = back < view.rank() ? view.shape[view.rank() - 1 - back] : 1;
  require(value <= std::numeric_limits<int>::max(),
          "the shape {} has an extent past the libraries' limit of 2^31 − 1", shape_text(view.shape));
  return static_cast<int>(value);
}

}  // namespace linalg

using linalg::extent;
using linalg::require_matrices;

void gemm(Context& context, const ConstView& a, const ConstView& b, const View& c,
          const GemmOptions& options) {
  require_real("a", a);
  require_matrices("a", a, a.element);
  require_matrices("b", b, a.element);
  require_matrices("c", c, a.element);
  const int rows = extent(a, options.transpose_a ? 0 : 1);
  const int inner = extent(a, options.transpose_a ? 1 : 0);
  const int columns = extent(b, options.transpose_b ? 1 : 0);
  const int batch = extent(c, 2);
  const auto in_batch = [&](const ConstView& factor) {
    return extent(factor, 2) == 1 || extent(factor, 2) == batch;
  };
  if (extent(b, options.transpose_b ? 0 : 1) != inner || extent(c, 1) != rows || extent(c, 0) != columns ||
      !in_batch(a) || !in_batch(b)) {
    refuse("{}{} times {}{} does not give {}", shape_text(a.shape), options.transpose_a ? " transposed" : "",
           shape_text(b.shape), options.transpose_b ? " transposed" : "", shape_text(c.shape));
  }
  require_apart("c", c, a);
  require_apart("c", c, b);
  if (c.size() == 0) return;

  runtime::Workspace work(context);
  const auto factor = [&](const ConstView& view, bool transposed) {
    return linalg::Operand{work.in(view).data, transposed, std::max(extent(view, 0), 1),
                           extent(view, 2) > 1 ? view.size() / batch : 0};
  };
  // The column-major libraries see the transposes, so the factors swap places: cᵀ = bᵀ aᵀ.
  const linalg::Gemm product{.element = a.element,
                             .batch = batch,
                             .m = columns,
                             .n = rows,
                             .k = inner,
                             .a = factor(b, options.transpose_b),
                             .b = factor(a, options.transpose_a),
                             .c = (options.beta == 0 ? work.out(c) : work.in_out(c)).data,
                             .alpha = options.alpha,
                             .beta = options.beta,
                             .tf32 = options.tf32};
  work.run([&](auto& gpu) { gemm_on_gpu(gpu, product); },
           [&](auto& cpu) { gemm_on_cpu(cpu.threads, product); });
}

}  // namespace gridstride
