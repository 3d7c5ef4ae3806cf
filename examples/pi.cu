// Finds pi from the share of a square that a quarter circle covers. Usage: example_pi [cpu|gpu]
#include <gridstride/device/integrate.hpp>
#include <iomanip>
#include <iostream>

using Point = gridstride::Uniform<2>;

int main(int argc, char** argv) try {
  gridstride::Context context({.device = argc > 1 ? argv[1] : "auto"});
  const auto inside = [] GRIDSTRIDE_HOST_DEVICE(Point p) {
    return (p[0] * p[0]) + (p[1] * p[1]) < 1 ? 4.0 : 0.0;
  };

  const auto pi = gridstride::integrate<Point>(context, inside, {.target_error = 2e-4});

  std::cout << std::fixed << std::setprecision(5) << "pi = " << pi.value << " ± " << pi.error.value_or(0)
            << " from " << pi.run.paths << " points on " << pi.run.device << '\n';
} catch (const gridstride::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
