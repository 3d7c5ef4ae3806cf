/// The routines that take sums over the deflated bonds of one time, with their adjoints.
#pragma once

#include "core/loads_ahead.hpp"
#include "finance/script/kernel/path.hpp"

namespace gridstride::finance::script {

template <class Lane, class Sink>
class BondSums {
  using Real = RealOf<Lane>;
  using L = Lanes<Lane>;
  static constexpr int loads_ahead = sizeof(Real) == 4 ? 8 : 4;

 public:
  GS_INLINE BondSums(const Path<Lane, Sink>& path, const BondList& list)
      : path_(path),
        list_(list),
        terms_(path.program.curve.terms),
        amounts_(path.program.look_ups + list.amounts),
        addresses_(path.program.curve.addresses),
        bonds_(path.reserved()),
        by_bonds_(bonds_.from(path.program.curve.shape.to_adjoint)),
        weights_(bonds_.from(path.program.curve.shape.weights)),
        by_weights_(bonds_.from(path.program.curve.shape.weight_adjoints)) {}

  [[nodiscard]] GS_INLINE Lane bond_sum() const {
    Lane sum(0);
    each_term([&](int bond) GS_INLINE_LAMBDA { return bonds_[address(bond)]; },
              [&](int /*bond*/, Real amount, const Lane& price)
                  GS_INLINE_LAMBDA { sum = mul_add(amount, price, sum); });
    return sum;
  }

  GS_INLINE void reverse_bond_sum(const Lane& adjoint) const {
    each_term([&](int bond) GS_INLINE_LAMBDA { return by_bonds_[address(bond)]; },
              [&](int bond, Real amount, const Lane& old)
                  GS_INLINE_LAMBDA { by_bonds_[address(bond)] = mul_add(amount, adjoint, old); });
    send_marks(adjoint, [&](int bond) GS_INLINE_LAMBDA { return bonds_[address(bond)]; });
  }

  [[nodiscard]] GS_INLINE Lane options() const {
    const auto prices = window(bonds_);
    Lane sum(0);
    GS_NO_UNROLL
    for (int k = 0; k < list_.end - list_.marks; ++k)
      sum = mul_add(option_entry(k, option_bonds), L::max(underlying(k, prices), Lane(0)), sum);
    return sum;
  }

  GS_INLINE void reverse_options(const Lane& adjoint) const {
    const auto prices = window(bonds_);
    auto by_prices = window(by_bonds_);
    GS_NO_UNROLL
    for (int k = 0; k < list_.end - list_.marks; ++k) {
      const Lane own =
          L::if_greater(underlying(k, prices), Lane(0), adjoint * Lane(option_entry(k, option_bonds)));
      GS_UNROLL
      for (int j = 0; j < option_bonds; ++j) by_prices[j] = mul_add(option_entry(k, j), own, by_prices[j]);
      if (const int output = read_only(&terms_[list_.marks + k].output); output >= 0)
        path_.sum(own * prices[0], output);
    }
    // A window that would pass the last bond repeats it, with amounts of zero. So the first of those is
    // stored last.
    GS_UNROLL
    for (int j = option_bonds - 1; j >= 0; --j) by_bonds_[window_address(j)] = by_prices[j];
  }

  /// The weights are zero before a holding's first entry and after its last, so its reverse starts with this
  /// too.
  GS_INLINE void clear_weights() const {
    GS_NO_UNROLL
    for (int bond = 0; bond <= path_.program.curve.shape.forwards; ++bond)
      weights_[bond] = by_weights_[bond] = Lane(0);
  }

  GS_INLINE void add_to_weights(const Lane& multiple) const {
    each_term([&](int bond) GS_INLINE_LAMBDA { return weights_[bond]; },
              [&](int bond, Real amount, const Lane& old)
                  GS_INLINE_LAMBDA { weights_[bond] = mul_add(amount, multiple, old); });
  }

  /// It takes the addition back, and returns the derivative by its multiple.
  [[nodiscard]] GS_INLINE Lane reverse_addition(const Lane& multiple) const {
    Lane sum(0);
    each_term([&](int bond) GS_INLINE_LAMBDA { return std::array{weights_[bond], by_weights_[bond]}; },
              [&](int bond, Real amount, const std::array<Lane, 2>& old) GS_INLINE_LAMBDA {
                weights_[bond] = mul_add(-amount, multiple, old[0]);
                sum = mul_add(amount, old[1], sum);
              });
    send_marks(multiple, [&](int bond) GS_INLINE_LAMBDA { return by_weights_[bond]; });
    return sum;
  }

  [[nodiscard]] GS_INLINE Lane weighted_sum() const {
    Lane sum(0);
    const auto load = [&](int n) GS_INLINE_LAMBDA {
      return std::array{weights_[list_.first + n], bonds_[address(list_.first + n)]};
    };
    with_loads_ahead<loads_ahead>(list_.end - list_.first, load,
                                  [&](int /*n*/, const auto& own)
                                      GS_INLINE_LAMBDA { sum = L::fma(own[0], own[1], sum); });
    return sum;
  }

  GS_INLINE void reverse_weighted_sum(const Lane& adjoint) const {
    const auto load = [&](int n) GS_INLINE_LAMBDA {
      const int bond = list_.first + n;
      return std::array{weights_[bond], bonds_[address(bond)], by_weights_[bond], by_bonds_[address(bond)]};
    };
    with_loads_ahead<loads_ahead / 2>(list_.end - list_.first, load,
                                      [&](int n, const auto& own) GS_INLINE_LAMBDA {
                                        by_weights_[list_.first + n] = L::fma(adjoint, own[1], own[2]);
                                        by_bonds_[address(list_.first + n)] = L::fma(adjoint, own[0], own[3]);
                                      });
  }

 private:
  using Window = std::array<Lane, option_bonds>;

  [[nodiscard]] GS_INLINE int address(int bond) const {
    return bond > list_.last_matured ? list_.live + bond : read_only(addresses_ + bond);
  }
  [[nodiscard]] GS_INLINE int bond_of(int term) const { return read_only(&terms_[term].bond); }

  /// Calls `body(bond, amount, load(bond))` for each term that has an amount.
  template <class Load, class Body>
  GS_INLINE void each_term(const Load& load, const Body& body) const {
    with_loads_ahead<loads_ahead / 2>(
        list_.marks - list_.first, [&](int n) GS_INLINE_LAMBDA { return load(bond_of(list_.first + n)); },
        [&](int n, const auto& own)
            GS_INLINE_LAMBDA { body(bond_of(list_.first + n), read_only(amounts_ + n), own); });
  }

  template <class Load>
  GS_INLINE void send_marks(const Lane& factor, const Load& load) const {
    GS_NO_UNROLL
    for (int k = list_.marks; k < list_.end; ++k)
      path_.sum(factor * load(bond_of(k)), read_only(&terms_[k].output));
  }

  [[nodiscard]] GS_INLINE int window_address(int j) const {
    const int bond = bond_of(list_.marks) + j;
    const int last = path_.program.curve.shape.forwards;
    return address(bond < last ? bond : last);
  }
  [[nodiscard]] GS_INLINE Window window(Column<Lane> values) const {
    Window found;
    GS_UNROLL
    for (int j = 0; j < option_bonds; ++j) found[j] = values[window_address(j)];
    return found;
  }
  [[nodiscard]] GS_INLINE Real option_entry(int option, int j) const {
    return read_only(amounts_ + (option * (option_bonds + 1)) + j);
  }
  [[nodiscard]] GS_INLINE Lane underlying(int option, const Window& prices) const {
    Lane sum(0);
    GS_UNROLL
    for (int j = 0; j < option_bonds; ++j) sum = mul_add(option_entry(option, j), prices[j], sum);
    return sum;
  }

  const Path<Lane, Sink>& path_;
  BondList list_;
  const BondTerm* terms_;
  const Real* amounts_;
  const int* addresses_;
  Column<Lane> bonds_;
  Column<Lane> by_bonds_;
  Column<Lane> weights_;
  Column<Lane> by_weights_;
};

}  // namespace gridstride::finance::script
