#include <algorithm>
#include <string>

#include "core/require.hpp"
#include "core/views.hpp"
#include "gridstride/parallel.hpp"
#include "linalg/backends.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

/// A batch of matrices on the device, factored.
class Factored {
 public:
  Factored(Context& context, bool cholesky, const ConstView& matrices)
      : context_(context),
        work_(context),
        matrices_(matrices),
        marks_(work_.take(Element::u8, {matrices.shape[0]})) {
    const auto batch = static_cast<int>(matrices.shape[0]);
    const auto n = static_cast<int>(matrices.shape[1]);
    const View data = work_.take(matrices.element, matrices.shape);
    // cuSOLVER factors a lower triangle faster, so Cholesky transposes first. An LU solve can do so itself.
    cholesky ? transpose(context, matrices, data, {0, 2, 1}) : copy(context, matrices, data);
    factors_ = {cholesky,
                matrices.element,
                batch,
                n,
                data.data,
                work_.take(Element::i64, {batch, n}).data,
                work_.take(Element::i32, {batch}).as<int>()};
    work_.zero(marks_);
    work_.choose([&](auto& gpu) { factor_on_gpu(gpu, factors_); },
                 [&](auto& cpu) { factor_on_cpu(cpu.threads, factors_); });
  }

  /// Overwrites the right-hand sides, of shape (batch, sides, n), with the solutions.
  void solve(const View& sides) {
    const auto count = static_cast<int>(sides.size() / factors_.batch / factors_.n);
    work_.choose([&](auto& gpu) { substitute_on_gpu(gpu, factors_, sides.data, count); },
                 [&](auto& cpu) { substitute_on_cpu(cpu.threads, factors_, sides.data, count); });
  }

  /// Returns the index of the first singular or indefinite matrix, or the batch size if there is none.
  int first_bad() {
    mark_suspects(context_, factors_, matrices_, marks_);
    const std::vector<int> suspects = marked();
    if (suspects.empty()) return factors_.batch;
    const std::int64_t area = std::int64_t{factors_.n} * factors_.n;
    // If the suspects are few, copy them out and test them alone instead of the whole batch.
    if (16 * std::ssize(suspects) > factors_.batch) return first_ill_conditioned();
    const View few = work_.take(factors_.element, {std::ssize(suspects), factors_.n, factors_.n});
    for (std::int64_t k = 0; k < std::ssize(suspects); ++k)
      copy(context_, matrices_.part(suspects[k] * area, area), few.part(k * area, area));
    const int bad = Factored(context_, factors_.cholesky, few).first_ill_conditioned();
    return std::min(bad < std::ssize(suspects) ? suspects[bad] : factors_.batch, first_refused());
  }

 private:
  std::vector<int> marked() {
    std::string marks(factors_.batch, '\0');  // a string, so that find() uses memchr
    copy(context_, marks_, {marks.data(), Element::u8, marks_.shape});
    std::vector<int> matrices;
    for (std::size_t k = marks.find('\1'); k != std::string::npos; k = marks.find('\1', k + 1))
      matrices.push_back(static_cast<int>(k));
    return matrices;
  }

  /// Returns the index of the first matrix that the library failed to factor, or the batch size.
  int first_refused() {
    std::vector<int> info(factors_.batch);
    copy(context_, {factors_.info, {factors_.batch}}, info);
    return static_cast<int>(std::ranges::find_if(info, [](int code) { return code != 0; }) - info.begin());
  }

  int first_ill_conditioned() {
    const auto vectors = [&] { return work_.take(factors_.element, {factors_.batch, factors_.n}); };
    linalg::ConditionProbe probe{vectors(), vectors(), vectors()};
    work_.zero(probe.weights);
    work_.zero(marks_);
    constexpr int solves = 4;
    for (int step = 0; step <= solves; ++step) {
      probe_step(context_, factors_.cholesky, matrices_, probe, step, marks_);
      std::swap(probe.x, probe.next);
      if (step < solves) solve(probe.x);
    }
    const std::vector<int> bad = marked();
    return std::min(bad.empty() ? factors_.batch : bad[0], first_refused());
  }

  Context& context_;
  runtime::Workspace work_;
  ConstView matrices_;
  View marks_;
  linalg::Factors factors_{};
};

void solve(Context& context, bool cholesky, const ConstView& a, const ConstView& b, const View& x) {
  require_real("a", a);
  linalg::require_matrices("a", a, a.element);
  const int n = linalg::extent(a, 0);
  const int batch = linalg::extent(a, 2);
  require(linalg::extent(a, 1) == n, "a must be square, but its shape is {}", shape_text(a.shape));
  Shape shape(a.shape.begin(), a.shape.end() - 1);
  const int sides = b.rank() == a.rank() ? linalg::extent(b, 0) : 1;
  if (b.rank() == a.rank()) shape.push_back(sides);
  require_array("b", b, a.element, shape);
  require_array("x", x, a.element, shape);
  if (x.size() == 0) return;

  runtime::Workspace work(context);
  const View solutions = work.take(a.element, {batch, sides, n});
  Factored factored(context, cholesky, work.in(a).reshaped({batch, n, n}));
  transpose(context, b.reshaped({batch, n, sides}), solutions, {0, 2, 1});
  factored.solve(solutions);
  if (const int bad = factored.first_bad(); bad < batch) {
    const std::string which = a.rank() == 3 ? fmt::format("matrix {} of the batch", bad) : "the matrix";
    const std::string cause = fmt::format("to the precision of {}, or is not finite", name(a.element));
    if (cholesky) throw IndefiniteMatrix(fmt::format("{} is not positive definite {}", which, cause), bad);
    throw SingularMatrix(fmt::format("{} is singular {}", which, cause), bad);
  }
  transpose(context, solutions, x.reshaped({batch, n, sides}), {0, 2, 1});
}

}  // namespace

void lu_solve(Context& context, const ConstView& a, const ConstView& b, const View& x) {
  solve(context, false, a, b, x);
}

void cholesky_solve(Context& context, const ConstView& a, const ConstView& b, const View& x) {
  solve(context, true, a, b, x);
}

}  // namespace gridstride
