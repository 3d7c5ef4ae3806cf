#include "finance/exposure/set_path.hpp"

#include "finance/exposure/margin_account.hpp"

namespace gridstride::finance::exposure {
namespace {

/// Returns the regression's value of what is open, which is not deflated.
Value open_value(script::Graph& graph, const Outlook& outlook, const OutlookFit& cases) {
  Value flags = 0;
  for (std::size_t k = 0; k < outlook.flags.size(); ++k) flags = fma(1U << k, outlook.flags[k], flags);
  Value value = 0;
  for (const CaseFit& own : cases) {
    const Value fitted = own.fit.at(graph, outlook.variables);
    const Value bounded = minimum(maximum(fitted, graph.constant(own.least)), graph.constant(own.most));
    value = outlook.flags.empty() ? bounded : select(equal(flags, graph.constant(own.flags)), bounded, value);
  }
  return select(outlook.is_open, value, 0);
}

/// A holding or a view at one time.
struct Worth {
  /// These are V̂ and R.
  Value fitted = 0;
  Value residual = 0;
  /// These are the payments that a margin period has suspended.
  Value suspended = 0;
  /// For a holding, this is the value of any one of its regressions.
  Value regression = 0;
};

class SetWriter {
 public:
  SetWriter(Scenario& scenario, const HeldSet& set, const SetFits& fits, const SetOutputs& outputs)
      : scenario_(scenario), graph_(scenario.draft.graph), set_(set), fits_(fits), outputs_(outputs) {
    int first_output = outputs.holdings;
    for (const auto& holding : set.holdings) {
      paths_.push_back(holding->write(scenario, first_output));
      first_output += holding->outputs();
    }
  }

  SetPath write(std::span<const double> losses) && {
    graph_.sum(sum_over(fits_.views[0], graph_, [&](std::size_t h) { return paths_[h].value; }),
               outputs_.value);
    std::vector<MarginAccount<Value>> accounts(fits_.views.size());
    if (set_.terms.collateral) {
      const std::vector<Worth> today = holdings_at({0, 0});
      for (std::size_t v = 0; v < accounts.size(); ++v)
        accounts[v].call(total(fits_.views[v], today).fitted, margin_terms());
      note_call(0, today, total(fits_.views[0], today).fitted);
    }

    std::vector<Value> cvas(accounts.size());
    Value fitted_cva = 0;
    for (std::size_t d = 0; d < set_.schedule.closeouts.size(); ++d) {
      const Schedule::Closeout closeout = set_.schedule.closeouts[d];
      const std::vector<Worth> at_call =
          set_.terms.collateral ? holdings_at({closeout.call, closeout.call}) : std::vector<Worth>();
      const std::vector<Worth> now = holdings_at(closeout);
      for (std::size_t v = 0; v < accounts.size(); ++v) {
        const Exposure exposure = exposure_at(d, fits_.views[v], now, at_call, accounts[v]);
        const Value loss = graph_.constant(losses[d]);
        const Value positive = exposure.estimate(0, exposure.net, exposure.residuals);
        cvas[v] = fma(loss, positive, cvas[v]);
        if (v > 0) continue;
        if (closeout.call > 0 && set_.terms.collateral && set_.terms.collateral->minimum_transfer > 0) {
          const script::Jump jump{accounts[0].excess, accounts[0].is_transferred,
                                  set_.schedule.times[closeout.call], script::Jump::Side::both};
          transfers_.push_back({true, {jump}, {fits_.transfer_scales[d]}});
          note_call(closeout.call, at_call, exposure.called);
        }
        fitted_cva = fma(loss, exposure.sides[0].applies * exposure.net, fitted_cva);
        write_profile(d, exposure, positive);
        if (outputs_.has_shares) write_shares(d, exposure, now, at_call);
      }
    }
    for (std::size_t v = 1; v < cvas.size(); ++v)
      graph_.sum(cvas[v], outputs_.views + static_cast<int>(v) - 1);
    return {cvas[0], fitted_cva, std::move(paths_), std::move(transfers_), std::move(calls_)};
  }

 private:
  /// The residuals, or their weights, at a close-out and at its margin call.
  using Pair = std::array<Value, 2>;

  struct Exposure {
    /// Returns the part of the value, net of collateral, that falls on one side of zero.
    [[nodiscard]] Value estimate(int side, const Value& value, const Pair& own_residuals) const {
      const auto& [applies, weights] = sides.at(side);
      return fma(weights[0], own_residuals[0], (applies * value) - (weights[1] * own_residuals[1]));
    }

    Value net;
    Pair residuals;
    /// The positive side comes first.
    struct Side {
      Value applies;
      Pair weights;
    };
    std::array<Side, 2> sides;
    /// This is the collateral, deflated, for each unit of the deflated value that called for it.
    Value cover = 0;
    /// This is the value that called for it, not deflated.
    Value called = 0;
  };

  [[nodiscard]] MarginTerms<Value> margin_terms() const {
    return {set_.terms.collateral.value_or(Collateral()),
            [&](double amount) { return graph_.constant(amount); }};
  }
  Value deflator(int time) { return scenario_.deflator(set_.schedule.times[time]); }

  std::vector<Worth> holdings_at(Schedule::Closeout closeout) {
    const int time = closeout.now;
    std::vector<Worth> found;
    for (std::size_t h = 0; h < paths_.size(); ++h) {
      Worth& own = found.emplace_back(Worth{paths_[h].owed[time]});
      for (std::size_t p = 0; p < paths_[h].prospects.size(); ++p) {
        const Prospect& prospect = paths_[h].prospects[p];
        if (time >= std::ssize(prospect.outlooks)) continue;
        graph_.cut();
        Value fitted =
            open_value(graph_, prospect.outlooks[time], fits_.outlooks[h][p][time]) * deflator(time);
        // Without collateral the regression gives only a sign, and its derivative would cancel.
        if (!set_.terms.collateral) fitted = frozen(fitted);
        // Today's regression is a constant, and its adjoint is needed all the same.
        if (set_.terms.collateral && fitted.graph != nullptr)
          graph_.nodes[fitted.node].active = graph_.has_adjoint();
        own.fitted += own.regression = fitted;
        own.residual += prospect.total - prospect.outlooks[time].decided - fitted;
      }
      for (int k = closeout.call + 1; k <= time && set_.suspends_payments(); ++k)
        own.suspended += paths_[h].paid[k];
      graph_.cut();
    }
    return found;
  }

  Worth total(const View& view, std::span<const Worth> holdings) {
    const auto sum = [&](Value Worth::* member) {
      return sum_over(view, graph_, [&](std::size_t h) { return holdings[h].*member; });
    };
    return {sum(&Worth::fitted), sum(&Worth::residual), sum(&Worth::suspended)};
  }

  /// Returns one of the CallWeights, given the view's value at one time, which is not deflated.
  Value call_weight(const SplineFit& fit, int time, const Value& value) {
    const auto guides = guiding_variables(paths_, time);
    if (!guides) return 0;
    std::vector variables{value};
    variables.insert(variables.end(), guides->begin(), guides->end());
    // It is the mean of something from 0 to 1, but far from its training paths a fit can be anything.
    return frozen(minimum(maximum(fit.at(graph_, variables), -0.25), 1.25));
  }

  Exposure exposure_at(std::size_t d, const View& view, std::span<const Worth> holdings_now,
                       std::span<const Worth> holdings_at_call, MarginAccount<Value>& account) {
    const auto [time, call] = set_.schedule.closeouts[d];
    const Worth now = total(view, holdings_now);
    Exposure found{now.fitted + now.suspended, {now.residual, 0}, {}};
    const auto find_sides = [&] {
      found.sides[0].applies = found.sides[0].weights[0] = greater(found.net, 0);
      found.sides[1].applies = found.sides[1].weights[0] = greater(0, found.net);
    };
    if (!set_.terms.collateral) {
      find_sides();
      return found;
    }
    const Worth at_call = total(view, holdings_at_call);
    const MarginTerms<Value> terms = margin_terms();
    const Value called = undeflated(at_call.fitted, deflator(call));
    if (call > 0) account.call(called, terms);
    found.net = fma(-deflator(time), account.balance + terms.independent_amount, found.net);
    found.residuals[1] = at_call.residual;
    found.called = called;
    const Value covered = account.balance / select(equal(called, 0), 1, called);
    found.cover = minimum(maximum(covered, 0), 1) * undeflated(deflator(time), deflator(call));
    find_sides();
    const Value value = undeflated(now.fitted, deflator(time));
    for (std::size_t side = 0; side < found.sides.size(); ++side) {
      // What is regressed at the call is regressed at the close-out too, so that the noise of the two
      // residuals cancels.
      const CallWeights& fits = view.call_weights[d];
      const Pair regressed{call_weight(fits.now.at(side), time, value),
                           call_weight(fits.at_call.at(side), call, called)};
      auto& [applies, weights] = found.sides.at(side);
      weights = {fma(applies, 1 - account.slope, regressed[0]), regressed[1]};
    }
    return found;
  }

  void note_call(int time, std::span<const Worth> holdings, const Value& value) {
    const auto guides = guiding_variables(paths_, time);
    const auto open =
        std::ranges::find_if(holdings, [](const Worth& own) { return own.regression.graph != nullptr; });
    if (!margin_terms().has_minimum || !guides || open == holdings.end()) return;
    CallRegression& call = calls_.emplace_back(
        CallRegression{open->regression, total(fits_.views[0], holdings).residual, {value}});
    call.variables.insert(call.variables.end(), guides->begin(), guides->end());
  }

  void write_profile(std::size_t d, const Exposure& exposure, const Value& positive) {
    graph_.sum(positive, outputs_.epe(d));
    graph_.sum(-exposure.estimate(1, exposure.net, exposure.residuals), outputs_.ene(d));
    const Value amount = undeflated(exposure.net, deflator(set_.schedule.closeouts[d].now));
    int output = outputs_.counts(d);
    for (const double level : fits_.quantiles[d].levels)
      graph_.sum(greater(amount, graph_.constant(level)), output++);
    graph_.cut();
  }

  /// These are marginal contributions, with the collateral shared by the values that called for it (Pykhtin
  /// and Rosen, 2010).
  void write_shares(std::size_t d, const Exposure& exposure, std::span<const Worth> now,
                    std::span<const Worth> at_call) {
    for (std::size_t h = 0; h < now.size(); ++h, graph_.cut()) {
      const Worth called = at_call.empty() ? Worth() : at_call[h];
      const Value net = now[h].fitted + now[h].suspended - (exposure.cover * called.fitted);
      const Value share = exposure.estimate(0, net, {now[h].residual, called.residual});
      if (!share.is(0)) graph_.sum(share, outputs_.shares(d) + static_cast<int>(h));
    }
  }

  Scenario& scenario_;
  script::Graph& graph_;
  const HeldSet& set_;
  const SetFits& fits_;
  const SetOutputs& outputs_;
  std::vector<HoldingPath> paths_;
  std::vector<JumpGroup> transfers_;
  std::vector<CallRegression> calls_;
};

int own_outputs(const HeldSet& set) {
  int count = 0;
  for (const auto& holding : set.holdings) count += holding->outputs();
  return count;
}

}  // namespace

SetOutputs::SetOutputs(const HeldSet& set, const SetFits& fits, bool has_shares, int first)
    : has_shares(has_shares),
      value(first),
      views(first + 1),
      holdings(views + static_cast<int>(fits.views.size()) - 1),
      closeouts(holdings + own_outputs(set)),
      each(static_cast<int>(2 + level_offsets.size() + (has_shares ? set.holdings.size() : 0))),
      end(epe(set.schedule.closeouts.size())) {}

SetPath write_set(Scenario& scenario, const HeldSet& set, const SetFits& fits, std::span<const double> losses,
                  const SetOutputs& outputs) {
  return SetWriter(scenario, set, fits, outputs).write(losses);
}

}  // namespace gridstride::finance::exposure
