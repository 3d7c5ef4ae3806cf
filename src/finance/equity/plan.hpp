#pragma once

#include <cstdint>

#include "finance/equity/agenda.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance::equity {

/// The normal draws in a step.
int factor_count(const EquityModel& model);

/// What a plan is run for.
struct Purpose {
  std::int64_t paths;
  Greeks greeks;
  /// The paths record samples for fit_exercise_rules().
  bool training = false;
};

/// Owns the tables of a Program. Any part of a timeline's book runs on the same draws.
template <class Real>
class Plan {
 public:
  Plan(const EquityModel& model, const Timeline& timeline, std::span<const Contract> book,
       const Simulation& simulation, const Purpose& purpose);

  [[nodiscard]] const Agenda<Real>& agenda() const { return agenda_; }
  [[nodiscard]] int outputs() const { return shape_.outputs; }
  /// A rough count of the instructions in one path, for sizing rounds of work.
  [[nodiscard]] double cost() const;

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] Program<Real> program(const Place& place) const {
    Program<Real> program = shape_;
    program.draws = draws_.view(place);
    program.steps = place(steps_);
    program.events = place(agenda_.events);
    program.updates = place(agenda_.updates);
    program.choices = place(agenda_.choices);
    program.settlements = place(agenda_.settlements);
    program.claims = place(agenda_.claims);
    return program;
  }

 private:
  Agenda<Real> agenda_;
  std::vector<Step<Real>> steps_;
  random::DrawTables<Real> draws_;
  Program<Real> shape_{};
};

}  // namespace gridstride::finance::equity
