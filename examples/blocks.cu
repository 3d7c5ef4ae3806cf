/// A loop and a series of your own, and a sort, on the best device there is.
#include <cstdint>
#include <gridstride/device/for_each.hpp>
#include <gridstride/device/sum.hpp>
#include <gridstride/gridstride.hpp>
#include <iomanip>
#include <iostream>

int main() {
  auto context = gridstride::Context::best();
  constexpr std::int64_t count = 1'000'000;

  gridstride::Array<double> terms(context, {count});
  double* term = terms.data();
  const auto inverse_square = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    return 1 / static_cast<double>((k + 1) * (k + 1));
  };
  gridstride::for_each(context, count,
                       [=] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) { term[k] = inverse_square(k); });
  gridstride::sort(context, terms);

  // Exact sums do not care about order, so these have the same bits.
  std::cout << std::setprecision(17) << gridstride::sum(context, terms) << " stored and sorted\n"
            << gridstride::sum(context, count, inverse_square) << " as a series, on " << context.device()
            << '\n';
}
