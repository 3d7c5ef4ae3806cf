/// A contraction becomes a batched matrix product once each tensor's axes are grouped into batch, kept and
/// summed axes. A tensor whose axes are already in that order is used without a copy.
#include <algorithm>
#include <cctype>
#include <functional>
#include <map>

#include "core/require.hpp"
#include "core/views.hpp"
#include "gridstride/exact_sum.hpp"
#include "gridstride/linalg.hpp"
#include "gridstride/parallel.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

bool has(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

/// Returns the letters that pass `test`, in order and without repeats.
template <class Test>
std::string those_of(std::string_view letters, const Test& test) {
  std::string chosen;
  for (const char letter : letters) {
    if (test(letter) && !has(chosen, letter)) chosen += letter;
  }
  return chosen;
}

struct Formula {
  std::string a;
  std::string b;
  std::string result;
  std::map<char, std::int64_t> extents;

  Formula(std::string_view indices, const Shape& a_shape, const Shape& b_shape) {
    require(indices.size() <= 1000, "an index string has at most 1000 characters");
    located(fmt::format("'{}'", indices), [&] {
      split(std::string(indices));
      measure("a", a, a_shape);
      measure("b", b, b_shape);
    });
  }

  [[nodiscard]] Shape shape(std::string_view letters) const {
    Shape found;
    for (const char letter : letters) found.push_back(extents.at(letter));
    return found;
  }
  [[nodiscard]] std::int64_t size(std::string_view letters) const { return count_of(shape(letters)); }

 private:
  void split(std::string text) {
    std::erase(text, ' ');
    const std::size_t arrow = std::min(text.find("->"), text.size());
    const std::size_t comma = text.find(',');
    require(comma < arrow, "it needs two operands with a comma between, as in 'ij,jk->ik'");
    a = text.substr(0, comma);
    b = text.substr(comma + 1, arrow - comma - 1);
    const std::string both = a + b;
    if (arrow < text.size()) {
      result = text.substr(arrow + 2);
    } else {
      result = those_of(both, [&](char letter) { return std::ranges::count(both, letter) == 1; });
      std::ranges::sort(result);
    }
    for (const unsigned char letter : both + result)
      require(letter < 128 && std::isalpha(letter) != 0,
              "it must name each axis of two operands by a letter");
    require(those_of(result, [&](char letter) { return has(both, letter); }) == result,
            "each letter of the result must appear there once, and in an operand");
  }

  void measure(std::string_view operand, std::string_view letters, const Shape& given) {
    require(letters.size() == given.size(), "it gives {} {} axes, but its shape is {}", operand,
            letters.size(), shape_text(given));
    for (std::size_t axis = 0; axis < given.size(); ++axis) {
      const std::int64_t known = extents.emplace(letters[axis], given[axis]).first->second;
      require(known == given[axis], "{} has the extents {} and {}", letters[axis], known, given[axis]);
    }
  }
};

struct Tensor {
  ConstView view;
  std::string letters;
};

class Contraction {
 public:
  Contraction(Context& context, const Formula& formula, bool tf32)
      : context_(context), work_(context), formula_(formula), tf32_(tf32) {}

  void run(const ConstView& a, const ConstView& b, const View& result) {
    Tensor first = without_own_sums({a, formula_.a}, formula_.b + formula_.result);
    Tensor second = without_own_sums({b, formula_.b}, formula_.a + formula_.result);
    // The operand with the result's last letter goes second, because its axes come last in the product.
    const std::string& wanted = formula_.result;
    if (!wanted.empty() && !has(second.letters, wanted.back())) std::swap(first, second);
    const auto in_first = [&](char letter) { return has(first.letters, letter); };
    const auto in_second = [&](char letter) { return has(second.letters, letter); };
    const std::string batch =
        those_of(wanted, [&](char letter) { return in_first(letter) && in_second(letter); });
    const std::string rows = those_of(wanted, std::not_fn(in_second));
    const std::string columns = those_of(wanted, std::not_fn(in_first));
    const std::string summed = those_of((first.view.size() >= second.view.size() ? first : second).letters,
                                        [&](char letter) { return !has(wanted, letter); });

    const GemmOptions options{.transpose_a = first.letters == batch + summed + rows,
                              .transpose_b = second.letters == batch + columns + summed,
                              .tf32 = tf32_};
    const ConstView left =
        options.transpose_a ? matrices(first, batch, summed, rows) : matrices(first, batch, rows, summed);
    const ConstView right = options.transpose_b ? matrices(second, batch, columns, summed)
                                                : matrices(second, batch, summed, columns);
    const std::string produced = batch + rows + columns;
    const Shape shape{formula_.size(batch), formula_.size(rows), formula_.size(columns)};
    const View product = produced == wanted ? result.reshaped(shape) : work_.take(result.element, shape);
    gemm(context_, left, right, product, options);
    if (produced != wanted) rearrange({product, produced}, wanted, result);
  }

 private:
  /// Copies a tensor with its axes in `order`. A letter that the tensor has twice selects the diagonal.
  void rearrange(const Tensor& tensor, std::string_view order, const View& to) {
    const Shape own = strides_of(formula_.shape(tensor.letters));
    Shape strides(order.size());
    for (std::size_t axis = 0; axis < own.size(); ++axis)
      strides[order.find(tensor.letters[axis])] += own[axis];
    copy_strided(context_, tensor.view, strides, to);
  }

  ConstView matrices(const Tensor& tensor, const std::string& batch, const std::string& slow,
                     const std::string& fast) {
    const std::string order = batch + slow + fast;
    const Shape shape{formula_.size(batch), formula_.size(slow), formula_.size(fast)};
    if (order == tensor.letters) return tensor.view.reshaped(shape);
    const View arranged = work_.take(tensor.view.element, formula_.shape(order));
    rearrange(tensor, order, arranged);
    return arranged.reshaped(shape);
  }

  /// Sums the tensor over the axes whose letters do not appear in `elsewhere`.
  Tensor without_own_sums(const Tensor& tensor, const std::string& elsewhere) {
    const std::string own = those_of(tensor.letters, [&](char letter) { return !has(elsewhere, letter); });
    if (own.empty()) return tensor;
    const std::string kept = those_of(tensor.letters, [&](char letter) { return has(elsewhere, letter); });
    const View sums = work_.take(tensor.view.element, formula_.shape(kept));
    segmented_sum(context_, matrices(tensor, "", kept, own), sums);
    return {sums, kept};
  }

  Context& context_;
  runtime::Workspace work_;
  const Formula& formula_;
  bool tf32_;
};

}  // namespace

Shape contracted_shape(std::string_view indices, const Shape& a, const Shape& b) {
  const Formula formula(indices, a, b);
  return formula.shape(formula.result);
}

void contract(Context& context, std::string_view indices, const ConstView& a, const ConstView& b,
              const View& result, bool tf32) {
  const Formula formula(indices, a.shape, b.shape);
  require_real("a", a);
  require_element("b", b, {a.element});
  require_array("the result", result, a.element, formula.shape(formula.result));
  require_apart("the result", result, a);
  require_apart("the result", result, b);
  Contraction(context, formula, tf32).run(a, b, result);
}

}  // namespace gridstride
