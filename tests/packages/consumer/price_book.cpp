#include <gridstride/gridstride.hpp>
#include <iostream>

int main(int argc, char** argv) {
  auto context = gridstride::Context::best();
  const auto job = gridstride::read_price_job(argc > 1 ? argv[1] : "job.toml");
  auto simulation = job.simulation;
  simulation.paths = 20'000;
  std::cout << "price " << gridstride::price(context, job.model, job.book, simulation).price.value << '\n';
}
