/// The implementation of Flow, which passes each call to the solver of every rank in this process.
#include "gridstride/flow.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "flow/fields.hpp"
#include "flow/solver.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace {

void add_share(FlowQuantity& mean, const FlowQuantity& own, double share) {
  mean.value += share * own.value;
  for (const auto term : {&FlowBudget::forcing, &FlowBudget::viscosity, &FlowBudget::hyperviscosity,
                          &FlowBudget::drag, &FlowBudget::residual})
    mean.budget.*term += share * own.budget.*term;
  for (const auto list : {&FlowQuantity::spectrum, &FlowQuantity::flux}) {
    (mean.*list).resize((own.*list).size());
    for (std::size_t shell = 0; shell < (own.*list).size(); ++shell)
      (mean.*list)[shell] += share * (own.*list)[shell];
  }
}

}  // namespace

struct Flow::Solver {
  Solver(Context& context, const FlowProblem& problem, const std::function<void(const flow::System&)>& check,
         const std::function<void(flow::Solver&)>& open)
      : context(context), shares(std::max<std::size_t>(context.resources().thread_ranks.size(), 1)) {
    on_every_rank(context, [&](Context& own) {
      const flow::System checked = flow::system_of(problem);
      check(checked);
      open(*(of(own) = std::make_unique<flow::Solver>(own, checked, problem)));
    });
  }

  std::unique_ptr<flow::Solver>& of(const Context& own) { return shares[own.rank() - context.rank()]; }
  void each(const std::function<void(flow::Solver&)>& body) {
    on_every_rank(context, [&](Context& own) { body(*of(own)); });
  }
  template <class Result>
  Result ask(Result (flow::Solver::*question)()) {
    return runtime::on_all_ranks(context, [&](Context& own) { return (*of(own).*question)(); });
  }

  Context& context;
  std::vector<std::unique_ptr<flow::Solver>> shares;
};

Flow::Flow(std::unique_ptr<Solver> solver) : solver_(std::move(solver)) {}
Flow::Flow(Flow&& other) noexcept = default;
Flow& Flow::operator=(Flow&& other) noexcept = default;
Flow::~Flow() = default;

Flow::Flow(Context& context, const FlowProblem& problem, const FlowStart& start)
    : solver_(std::make_unique<Solver>(
          context, problem, [&](const flow::System& system) { check_start(system, start); },
          [&](flow::Solver& share) { share.start(start); })) {}

Flow Flow::resume(Context& context, const FlowProblem& problem, const FlowState& state) {
  return Flow(std::make_unique<Solver>(
      context, problem, [](const flow::System&) {}, [&](flow::Solver& share) { share.resume(state); }));
}

bool Flow::advance(double time, const FlowLimit& limit) {
  const runtime::TraceRange range("flow");
  solver_->each([&](flow::Solver& share) { share.advance(time, limit); });
  return this->time() == time;
}

double Flow::time() const {
  return solver_->shares[0]->time();
}

void Flow::read(FlowField field, const View& into, const std::optional<flow::GridSize>& points) {
  solver_->each([&](flow::Solver& share) { share.read(field, into, points); });
}

std::vector<FlowDiagnostics> Flow::diagnostics() {
  return solver_->ask(&flow::Solver::diagnostics);
}

std::vector<double> Flow::wavenumbers() const {
  const flow::Modes& modes = solver_->shares[0]->modes();
  std::vector<double> middles(shell_count(modes));
  for (std::size_t shell = 0; shell < middles.size(); ++shell)
    middles[shell] = static_cast<double>(shell) * modes.shell_width();
  return middles;
}

const std::vector<std::string>& Flow::warnings() const {
  return solver_->shares[0]->warnings();
}

FlowState Flow::state() {
  return solver_->ask(&flow::Solver::state);
}

bool FlowQuantity::budget_closes() const {
  const double largest =
      std::max({value, std::abs(budget.forcing), -budget.viscosity, -budget.hyperviscosity, -budget.drag});
  return std::abs(budget.residual) <= 0.01 * largest;
}

FlowDiagnostics ensemble_mean(const std::vector<FlowDiagnostics>& members) {
  require(!members.empty(), "an ensemble needs a member");
  const double share = 1 / static_cast<double>(members.size());
  FlowDiagnostics mean;
  mean.time = members[0].time;
  for (const FlowDiagnostics& member : members) {
    mean.time = std::min(mean.time, member.time);
    mean.steps = std::max(mean.steps, member.steps);
    mean.step += share * member.step;
    mean.courant = std::max(mean.courant, member.courant);
    for (const auto quantity :
         {&FlowDiagnostics::energy, &FlowDiagnostics::enstrophy, &FlowDiagnostics::variance})
      add_share(mean.*quantity, member.*quantity, share);
    if (member.edge_share > mean.edge_share) {
      mean.edge_share = member.edge_share;
      mean.edge_time = member.edge_time;
    }
  }
  return mean;
}

}  // namespace gridstride
