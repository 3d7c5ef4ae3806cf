#include "finance/marks/tape.hpp"

#include <Eigen/LU>
#include <algorithm>

namespace gridstride::finance {
namespace {

Eigen::VectorXd values_of(const Actives& numbers) {
  Eigen::VectorXd values(numbers.size());
  std::ranges::transform(numbers, values.begin(), &Active::value);
  return values;
}

Actives constants_of(const Eigen::VectorXd& values) {
  return {values.begin(), values.end()};
}

Actives inputs_on(Tape& tape, std::span<const double> values) {
  Actives inputs;
  for (const double value : values) inputs.push_back(tape.input(inputs.size(), value));
  return inputs;
}

}  // namespace

void Tape::sweep(std::size_t first, std::size_t end) {
  for (std::size_t node = end; node-- > first;) {
    const double adjoint = adjoints_[node];
    if (adjoint == 0) continue;
    adjoints_[node] = 0;
    for (std::size_t edge = node == 0 ? 0 : ends_[node - 1]; edge < ends_[node]; ++edge)
      adjoints_[edges_[edge].node] += adjoint * edges_[edge].slope;
  }
}

void Tape::add(const Active& result, double scale) {
  adjoints_.resize(std::max(adjoints_.size(), ends_.size()));
  if (result.tape != nullptr) adjoints_[result.node] += scale;
  sweep(kept_, ends_.size());
  ends_.resize(kept_);
  edges_.resize(kept_ == 0 ? 0 : ends_.back());
}

std::vector<double> Tape::take_gradient() {
  adjoints_.resize(std::max(adjoints_.size(), kept_));
  sweep(inputs_, kept_);
  const auto by_input = std::span(adjoints_).first(inputs_);
  std::vector<double> gradient(by_input.begin(), by_input.end());
  std::ranges::fill(by_input, 0);
  return gradient;
}

Linearised::Linearised(std::span<const double> point, const std::function<Active(const Actives&)>& function) {
  Tape tape(point.size());
  const Active result = function(inputs_on(tape, point));
  value = result.value;
  tape.add(result);
  slopes = tape.take_gradient();
}

Active Linearised::of(const Actives& arguments) const {
  std::vector<Slope> own(slopes.size());
  for (std::size_t k = 0; k < own.size(); ++k) own[k] = {arguments[k], slopes[k]};
  return with_slopes(value, own);
}

Solution solve(const Actives& inputs, std::vector<double> guess,
               const std::function<Actives(const Actives& inputs, const Actives& unknowns)>& equations) {
  constexpr int most_iterations = 100;
  constexpr double longest_step = 3;
  const auto count = std::ssize(guess);
  const Actives fixed = constants_of(values_of(inputs));
  Eigen::VectorXd at = Eigen::Map<Eigen::VectorXd>(guess.data(), count);
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Zero(count, count);
  bool converged = false;
  for (int iteration = 0; iteration < most_iterations && !converged; ++iteration) {
    Tape tape(guess.size());
    const Actives residuals = equations(fixed, inputs_on(tape, {at.data(), guess.size()}));
    tape.keep();
    Eigen::MatrixXd jacobian(count, count);
    for (Eigen::Index row = 0; row < count; ++row) {
      tape.add(residuals[row]);
      std::ranges::copy(tape.take_gradient(), jacobian.row(row).begin());
    }
    const Eigen::MatrixXd found = jacobian.partialPivLu().inverse();
    const Eigen::VectorXd step = found * values_of(residuals);
    if (!step.allFinite()) break;
    inverse = found;
    const double size = step.lpNorm<Eigen::Infinity>();
    converged = size < 1e-7;  // the next step would be its square
    double share = std::min(1.0, longest_step / size);
    const auto improves = [&] {
      return (inverse * values_of(equations(fixed, constants_of(at - (share * step))))).norm() < step.norm();
    };
    while (size > 1e-2 && share > 1e-6 && !improves()) share /= 2;
    at -= share * step;
  }

  Solution solution{{}, converged};
  const Actives residuals = equations(inputs, constants_of(at));
  for (Eigen::Index row = 0; row < count; ++row) {
    std::vector<Slope> slopes(count);
    for (Eigen::Index k = 0; k < count; ++k) slopes[k] = {residuals[k], -inverse(row, k)};
    solution.unknowns.push_back(with_slopes(at[row], slopes));
  }
  return solution;
}

}  // namespace gridstride::finance
