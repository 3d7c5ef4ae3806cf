// Prices one swaption, with its Greeks, on the best device of this machine.
#include <gridstride/gridstride.hpp>
#include <iostream>
#include <vector>

int main() try {
  auto context = gridstride::Context::best();
  const gridstride::LiborMarketModel model{
      .periods = 40, .accrual = {0.25}, .forwards = {0.04}, .volatility = {0.2}};
  const std::vector<gridstride::Trade> book{
      {.id = "5y5y", .expiry = 5, .tenor = 5, .strike = 0.04, .notional = 100}};

  const auto result = gridstride::price(context, model, book, {.paths = 1 << 16, .seed = 7});

  std::cout << "price " << result.price.value << " ± " << result.price.error.value_or(0) << '\n'
            << "delta to forward 20: " << result.greeks.forwards[20].value << '\n';
} catch (const gridstride::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
