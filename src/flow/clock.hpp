/// Each ensemble member's time, step control and budgets. They live on the device, so steps need no host.
#pragma once

#include <array>
#include <cmath>

#include "flow/modes.hpp"

namespace gridstride::flow {

enum Quantity { energy, enstrophy, variance, quantities };
/// A quantity's value, the rates at which four terms change it, and what the last random kick added.
/// The mean gradients' work counts as forcing.
enum Term { amount, forced, viscous, hyperviscous, dragged, kicked, terms };

/// The sum over all modes of each Term of each Quantity.
struct Sums {
  static constexpr int count = (int{quantities} * terms) + 2;
  std::array<double, count> all{};

  GS_INLINE double& operator()(int quantity, int term) { return all[(quantity * terms) + term]; }
  GS_INLINE double operator()(int quantity, int term) const { return all[(quantity * terms) + term]; }
  /// Returns the sum of the magnitudes of the rates at which the enstrophy changes.
  [[nodiscard]] GS_INLINE double exchange() const {
    double total = 0;
    for (int term = forced; term <= dragged; ++term) total += std::abs((*this)(enstrophy, term));
    return total;
  }
  /// Returns the part of a field's mean square that lies in the outer tenth of the modes.
  GS_INLINE double& edge(int field) { return all[count - 2 + field]; }
};

struct Account {
  double start;
  double forcing;
  double viscosity;
  double hyperviscosity;
  double drag;
};

/// Checkpoints hold these numbers in this order.
struct Ledger {
  double time;
  /// The rounding error of `time`, carried as in compensated summation.
  double time_rest;
  double steps;
  double step;
  double courant;
  std::array<Account, quantities> accounts;
  /// For each field, the logarithm of the factor by which its square has lately outgrown its sources.
  std::array<double, 2> excess;
  double edge_share;
  double edge_time;
};
static_assert(sizeof(Ledger) == 24 * sizeof(double), "a new layout needs a new checkpoint version");

/// The damping of one field.
struct Damping {
  double viscosity;
  double hyperviscosity;
  int order;
  double drag;

  [[nodiscard]] GS_INLINE double hyper_rate(double k_squared) const {
    double rate = hyperviscosity;
    for (int power = 0; power < order && hyperviscosity > 0; ++power) rate *= k_squared;
    return rate;
  }
  [[nodiscard]] GS_INLINE double rate(double k_squared, bool on_the_bottom = true) const {
    return (viscosity * k_squared) + hyper_rate(k_squared) + (on_the_bottom ? drag : 0);
  }
};

struct Control {
  double longest_step;
  /// The Courant number to aim for, or 0 for a fixed step.
  double cfl;
  /// The fastest rate in a fluid at rest. It limits the step as speed / spacing does for advection.
  double least_rate;
  double drag;
  /// The root-mean-square sources of vorticity, and of the scalar at unit speed.
  double forcing_size;
  double gradient_size;
  Damping diffusion;
  /// Whether the linear terms can add enstrophy, as they can with two layers or topography.
  bool exchanges;
};

struct Clock {
  Ledger ledger;
  Sums sums;
  double target;
  /// The value of max(|u| / dx + |v| / dy) at the start of the step.
  double speed;
  /// The step that the tables of the linear terms were made for.
  double tabled_step;
  bool blown_up;

  [[nodiscard]] GS_INLINE bool running() const { return ledger.time < target && !blown_up; }

  struct Step {
    double length;
    bool last;
  };

  [[nodiscard]] GS_INLINE Step step(const Control& control) const {
    double length = control.longest_step;
    if (control.cfl > 0) length = std::fmin(length, control.cfl / rate(control));
    // If the target is a whole number of steps away up to rounding, the slack keeps every step whole.
    const double slack = 0x1p-50 * target;
    const double left = (target - ledger.time) - ledger.time_rest;
    return {left < length - slack ? left : length, left <= length + slack};
  }

  /// Records the sums of the initial state. A resumed run keeps the starting values in its ledger.
  GS_INLINE void open(const Sums& now) {
    for (int quantity = 0; quantity < quantities && ledger.steps == 0; ++quantity)
      ledger.accounts[quantity].start = now(quantity, amount);
    note(now);
  }

  /// Ends a step, with the sums of the new state. Rates are integrated by the trapezoid rule.
  GS_INLINE void tick(const Control& control, const Sums& now) {
    const Step taken = step(control);
    const double h = taken.length;
    for (int quantity = 0; quantity < quantities; ++quantity) {
      const auto integral = [&](int term) { return h / 2 * (sums(quantity, term) + now(quantity, term)); };
      Account& account = ledger.accounts[quantity];
      account.forcing += integral(forced) + now(quantity, kicked);
      account.viscosity += integral(viscous);
      account.hyperviscosity += integral(hyperviscous);
      account.drag += integral(dragged);
    }
    const double stirring = std::sqrt(2 * std::fmax(sums(energy, amount), now(energy, amount)));
    const double exchange = control.exchanges ? 2 * h * std::fmax(sums.exchange(), now.exchange()) : 0;
    watch(vorticity, now, h * control.forcing_size, exchange);
    watch(scalar, now, h * control.gradient_size * stirring, 0);

    const double added = h + ledger.time_rest;
    const double time = ledger.time + added;
    ledger.time_rest = taken.last ? 0 : added - (time - ledger.time);
    ledger.time = taken.last ? target : time;
    ledger.steps += 1;
    ledger.courant = taken.last && h < ledger.step ? std::fmax(h * speed, ledger.courant) : h * speed;
    ledger.step = h;
    tabled_step = h;
    speed = 0;
    note(now);
  }

 private:
  /// Returns the fastest rate that a step must resolve. In a very viscous flow that is the decay rate. Where
  /// steady forcing balances the decay only advection errs, and a thousandth of a cell per step bounds that.
  [[nodiscard]] GS_INLINE double rate(const Control& control) const {
    double quickest = std::fmax(speed, control.least_rate);
    for (int quantity = enstrophy; quantity <= variance; ++quantity) {
      const double per_amount = 4 / std::fmax(sums(quantity, amount), 1e-290);
      const double decay = (quantity == enstrophy ? 8 * control.drag : 0) -
                           ((sums(quantity, viscous) + sums(quantity, hyperviscous)) * per_amount);
      quickest = std::fmax(
          quickest, std::fmax(decay - (sums(quantity, forced) * per_amount), std::fmin(decay, 1000 * speed)));
    }
    if (control.gradient_size == 0) return quickest;
    // The mean gradient's source term is not integrated exactly, and acts at the scales of the flow.
    return std::fmax(quickest, 8 * control.diffusion.rate(sums(enstrophy, amount) /
                                                          std::fmax(sums(energy, amount), 1e-290)));
  }

  /// Detects a blow-up long before anything overflows. Advection conserves a field's mean square and
  /// damping reduces it, so only an unstable step makes it grow faster than its source and `exchange` allow.
  GS_INLINE void watch(int field, const Sums& now, double source, double exchange) {
    const int quantity = int{enstrophy} + field;
    const double bound = std::sqrt(sums(quantity, amount)) + source;
    const double reached = now(quantity, amount) - now(quantity, kicked);
    double& excess = ledger.excess[field];
    // The second term allows for the rounding of a random kick.
    const double allowed =
        (bound * bound) + exchange + (now(quantity, kicked) != 0 ? 1e-5 * now(quantity, amount) : 0);
    if (reached > 1e-290) excess = std::fmax(excess + std::log(reached / allowed), 0.0);
    blown_up = blown_up || excess > 0.1 || !std::isfinite(reached);
  }

  GS_INLINE void note(const Sums& now) {
    sums = now;
    for (int field = 0; field < 2; ++field) {
      if (const double square = sums(int{enstrophy} + field, amount);
          sums.edge(field) > ledger.edge_share * square) {
        ledger.edge_share = sums.edge(field) / square;
        ledger.edge_time = ledger.time;
      }
    }
  }
};

#ifdef __CUDACC__
/// Raises clock.speed to the warp's largest `speed`. All lanes must call it, with the same clock.
__device__ inline void note_speed(Clock& clock, double speed) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    speed = std::fmax(speed, __shfl_xor_sync(~0U, speed, distance));
  // Non-negative doubles have the same order as their bits, so an integer atomicMax works.
  if (((threadIdx.y * blockDim.x) + threadIdx.x) % warp_size == 0 && speed > clock.speed)
    atomicMax(reinterpret_cast<long long*>(&clock.speed), __double_as_longlong(speed));
}
#endif

}  // namespace gridstride::flow
