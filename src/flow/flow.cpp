/// The implementation of Flow, which passes each call to the solver of every rank in this process.
#include "gridstride/flow.hpp"

#include "flow/fields.hpp"
#include "flow/problem.hpp"
#include "flow/solver.hpp"
#include "runtime/trace.hpp"

namespace gridstride {

struct Flow::Solver {
  Solver(Context& context, const FlowProblem& problem, const std::function<void(const flow::System&)>& check,
         const std::function<void(flow::Solver&)>& open)
      : context(context), shares(std::max<std::size_t>(context.resources().thread_ranks.size(), 1)) {
    on_every_rank(context, [&](Context& own) {
      const flow::System checked = flow::system_of(problem);
      check(checked);
      open(*(of(own) = std::make_unique<flow::Solver>(own, checked, problem.forcing)));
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

void Flow::read(FlowField field, const View& into) {
  solver_->each([&](flow::Solver& share) { share.read(field, into); });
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

}  // namespace gridstride
