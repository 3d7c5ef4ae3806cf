#pragma once

#include "finance/pricing/simulate.hpp"
#include "finance/script/graph/cuda_source.hpp"
#include "finance/script/market.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance::script {

/// An operation costs about as much as this many instructions of another model's kernel.
inline constexpr double instructions_each = 3;

/// The plans that only widen the errors take one in this many paths. The kernel that measures the bias has a
/// 200th of the variance of the one that it tests.
inline constexpr int check_thinning = 32;

/// A graph under construction, with the model that it follows.
struct Draft {
  /// It keeps references to the market and the trades. If there are several, it takes the model through all
  /// its steps, unless it is `for_exposure`, which has more to read on the way.
  Draft(const Market& market, std::span<const Contract> trades, const Simulation& simulation,
        const RunOptions& options, int first_output = 0, bool for_exposure = false);

  const Market& market;
  bool stores_draws;
  Graph graph;
  DrawStream draws;
  std::unique_ptr<PathModel> model;
  MarketReader reader;
  int outputs = 1;
  /// Returns the number of the sample.
  int record(const Value& value);
  int sample_count = 0;
};

/// A listing, with the forms that it takes on each device. Those are made when they are first needed.
struct Routine {
  explicit Routine(Graph& graph) : listing(graph) {}

  Listing listing;
  std::optional<Instructions> instructions;
  std::optional<CudaKernel> kernel;
  /// If a GPU could not compile it, this says why.
  std::string warning;
};

/// Owns the tables of a Program. One thread at a time may run it.
template <class Real>
class Plan {
 public:
  /// It takes the draft's graph. A GPU interprets it, unless that would take more than `patience` seconds in
  /// all the runs of its kernel, or that has been compiled before. The bits are the same either way.
  Plan(Draft& draft, const Simulation& simulation, const RunOptions& options, double patience);

  /// Returns the same plan with each constant's Number::for_bias.
  [[nodiscard]] Plan for_bias() const;
  /// Returns the same plan with the exercise rules of one quarter of the training paths.
  [[nodiscard]] Plan for_quarter(int quarter) const;

  [[nodiscard]] int outputs() const { return shape_.outputs; }
  /// A rough count of the instructions in one path, for sizing rounds of work.
  [[nodiscard]] double cost() const;
  /// Returns what the user should know of how it ran, if anything.
  [[nodiscard]] std::string warning() const {
    const std::string& reason = routine_->warning;
    return reason.empty() ? "" : "the GPU interpreted the paths, which is many times slower: " + reason;
  }
  [[nodiscard]] double patience() const { return patience_; }
  [[nodiscard]] bool stores_draws() const { return shape_.stores_draws; }
  [[nodiscard]] Routine& routine() const { return *routine_; }
  [[nodiscard]] const std::vector<Real>& numbers() const { return numbers_; }
  /// The values of a path's memory start here.
  [[nodiscard]] int first_place() const { return shape_.memory_size; }

  /// `place` turns each vector into a pointer that the back end can read. This lacks an interpreter's tables.
  template <class Place>
  [[nodiscard]] Program<Real> bare_program(const Place& place) const {
    Program<Real> program = shape_;
    program.draws = draws_.view(place);
    program.look_ups = place(look_ups_);
    return program;
  }

  template <class Place>
  [[nodiscard]] Program<Real> program(const Place& place) const {
    std::optional<Instructions>& known = routine_->instructions;
    const Instructions& instructions =
        known ? *known : known.emplace(instructions_of(routine_->listing, first_place()));
    Program<Real> program = bare_program(place);
    program.instructions = place(instructions.list);
    program.instruction_count = static_cast<int>(instructions.list.size());
    program.numbers = place(numbers_);
    const CurveLists& curve = routine_->listing.curve;
    program.curve = {curve.shape,
                     place(curve.steps),
                     place(curve.lists),
                     place(curve.terms),
                     place(curve.addresses),
                     static_cast<int>(curve.lists.size()),
                     static_cast<int>(curve.terms.size())};
    program.look_up_count = static_cast<int>(look_ups_.size());
    program.memory_size = instructions.memory_size;
    return program;
  }

 private:
  std::shared_ptr<Routine> routine_;
  random::DrawTables<Real> draws_;
  std::vector<Real> numbers_;
  std::vector<Real> look_ups_;
  Program<Real> shape_{};
  double patience_;
};

/// Unlike those of other plans, the samples are in the host's memory.
template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, const montecarlo::Workload& work,
                     montecarlo::BatchSums& sums, Recording<Real> samples);

/// The samples of some paths, in f32.
class SampleTable {
 public:
  /// Runs the draft on `paths` of the simulation's paths, which is a whole number of tiles. `patience` is
  /// that of a Plan.
  SampleTable(const runtime::Resources& resources, Draft& draft, const Simulation& simulation, int paths,
              const ProgressCallback& progress = {}, double patience = 0.02);

  [[nodiscard]] int paths() const { return paths_; }
  /// Returns one sample of every path.
  [[nodiscard]] std::vector<float> column(int sample) const;

 private:
  int paths_;
  int count_;
  std::shared_ptr<float> values_;
};

}  // namespace gridstride::finance::script
