#include "finance/assets/fit/screening.hpp"

#include <cmath>

#include "finance/assets/fit/black.hpp"
#include "finance/assets/fit/targets.hpp"

namespace gridstride::finance::assets {
namespace {

/// The prices are those of a call on a forward of 1, at either end of the quote's allowance.
struct ScreenedQuote {
  SmileQuote* quote;
  double strike;
  double allowance;
  double least_price;
  double most_price;
  double vega;

  [[nodiscard]] double place() const { return quote->log_moneyness; }
  [[nodiscard]] double volatility() const { return quote->volatility; }
};
using Screened = std::vector<ScreenedQuote>;

Screened sound_quotes(std::span<SmileQuote> smile, double tolerance) {
  Screened sound;
  for (SmileQuote& quote : smile) {
    if (!quote.fault.empty()) continue;
    const double root = std::sqrt(quote.expiry);
    const double strike = std::exp(quote.log_moneyness);
    const double call =
        black_time_value(quote.log_moneyness, quote.volatility * root) + std::max(1 - strike, 0.0);
    const double vega = black_vega(quote.log_moneyness, quote.volatility * root) * root;
    const double allowance = (tolerance * quote.volatility) + quote.noise;
    sound.push_back({&quote, strike, allowance, call - (vega * allowance), call + (vega * allowance), vega});
  }
  return sound;
}

void blame(Screened& smile, std::size_t position, std::string_view fault) {
  smile[position].quote->fault = fault;
  smile.erase(smile.begin() + static_cast<std::ptrdiff_t>(position));
}

/// Returns how far, in volatility, a call is above the chord between its neighbours. A call is worth 1 at a
/// strike of 0, and the last one is worth no more than the one before.
double above_chord(const Screened& smile, std::size_t k) {
  const double left_strike = k > 0 ? smile[k - 1].strike : 0;
  double chord = k > 0 ? smile[k - 1].most_price : 1;
  if (k + 1 < smile.size()) {
    chord = std::lerp(chord, smile[k + 1].most_price,
                      (smile[k].strike - left_strike) / (smile[k + 1].strike - left_strike));
  }
  return (smile[k].least_price - chord) / smile[k].vega;
}

/// Returns the total variation of the smile's slope around a quote, if another is taken out.
double kinks_without(const Screened& smile, std::size_t around, std::size_t without) {
  constexpr std::size_t reach = 4;
  double total = 0;
  const ScreenedQuote* last = nullptr;
  std::optional<double> last_slope;
  for (std::size_t k = around - std::min(around, reach); k < std::min(around + reach + 1, smile.size());
       ++k) {
    if (k == without) continue;
    if (last != nullptr) {
      const double slope = (smile[k].volatility() - last->volatility()) / (smile[k].place() - last->place());
      total += std::abs(slope - last_slope.value_or(slope));
      last_slope = slope;
    }
    last = &smile[k];
  }
  return total;
}

/// Returns the position of the largest of `count` scores.
template <class Score>
std::size_t highest(std::size_t count, const Score& score) {
  std::vector<double> scores(count);
  for (std::size_t k = 0; k < count; ++k) scores[k] = score(k);
  return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
}

void mark_butterflies(Screened& smile) {
  while (smile.size() > 1) {
    const std::size_t worst = highest(smile.size(), [&](std::size_t k) { return above_chord(smile, k); });
    if (above_chord(smile, worst) <= 0) return;
    // Either this quote is too dear or a neighbour is too cheap. The smile is smoothest without the culprit.
    std::size_t culprit = worst;
    for (const std::size_t k : {worst - 1, worst + 1}) {
      if (k < smile.size() && kinks_without(smile, worst, k) < kinks_without(smile, worst, culprit))
        culprit = k;
    }
    blame(smile, culprit, "not convex in the strike");
  }
}

/// Whether a quote and another expiry have total variances in the wrong order, at the quote's moneyness.
bool breaks_calendar(const ScreenedQuote& own, const Screened& other) {
  if (other.empty()) return false;
  const auto next = std::ranges::lower_bound(other, own.place(), {}, &ScreenedQuote::place);
  const ScreenedQuote& below = next == other.begin() ? *next : next[-1];
  const ScreenedQuote& above = next == other.end() ? next[-1] : *next;
  // The other smile is known only to lie between its two quotes. Beyond its last, its deviation is taken to
  // change no faster than the log strike.
  const double beyond = &below == &above ? std::abs(own.place() - below.place()) : 0;
  const double sign = below.quote->expiry > own.quote->expiry ? 1 : -1;
  const auto reach = [](const ScreenedQuote& at, double direction) {
    return ((direction * at.volatility()) + at.allowance) * std::sqrt(at.quote->expiry);
  };
  return std::max(reach(below, sign), reach(above, sign)) + beyond + reach(own, -sign) < 0;
}

/// Blames the quotes that break the calendar with at least `conflicts` of the expiries from `before` earlier
/// to `after` later.
void mark_calendars(std::vector<Screened>& smiles, std::size_t before, std::size_t after, int conflicts) {
  for (std::size_t own = 0; own < smiles.size(); ++own) {
    for (std::size_t k = smiles[own].size(); k-- > 0;) {
      int count = 0;
      for (std::size_t other = own - std::min(own, before); other <= own + after && other < smiles.size();
           ++other)
        count += other != own && breaks_calendar(smiles[own][k], smiles[other]) ? 1 : 0;
      if (count >= conflicts) blame(smiles[own], k, "total variance falls with the expiry");
    }
  }
}

/// With fewer quotes than this, a cubic cannot tell noise from the smile's own shape.
constexpr std::size_t fewest_for_cubics = 12;

/// How far a quote is from the cubic through two neighbours on each side.
struct CubicMiss {
  double size;
  /// The allowances of the five quotes could explain this much.
  double allowance;
  /// Independent noise in the five quotes reaches the miss this many times as large.
  double gain;
};

CubicMiss cubic_miss(const Screened& smile, std::size_t k) {
  const auto neighbours = {k - 2, k - 1, k + 1, k + 2};
  CubicMiss miss{smile[k].volatility(), smile[k].allowance, 1};
  for (const std::size_t from : neighbours) {
    double weight = 1;
    for (const std::size_t other : neighbours) {
      if (other != from)
        weight *= (smile[k].place() - smile[other].place()) / (smile[from].place() - smile[other].place());
    }
    miss.size -= weight * smile[from].volatility();
    miss.allowance += std::abs(weight) * smile[from].allowance;
    miss.gain = std::hypot(miss.gain, weight);
  }
  miss.size = std::abs(miss.size);
  return miss;
}

double off_the_smile(const Screened& smile, std::size_t k) {
  if (k < 2 || k + 2 >= smile.size()) return 0;
  const CubicMiss miss = cubic_miss(smile, k);
  return miss.size / miss.allowance;
}

}  // namespace

void allow_for_noise(std::span<SmileQuote> quotes) {
  // The median size of a normal number is 0.67 of its deviation, so this is two deviations.
  constexpr double medians = 3;
  for (const std::span all : by_expiry(quotes)) {
    const Screened smile = sound_quotes(all, 0);
    if (smile.size() < 2 * fewest_for_cubics) continue;
    std::vector<double> sizes;
    for (std::size_t k = 2; k + 2 < smile.size(); ++k) {
      const CubicMiss miss = cubic_miss(smile, k);
      sizes.push_back(miss.size / miss.gain);
    }
    std::ranges::sort(sizes);
    for (SmileQuote& quote : all) quote.noise = std::max(quote.noise, medians * sizes[sizes.size() / 2]);
  }
}

void mark_arbitrage(std::span<SmileQuote> quotes, double tolerance) {
  std::vector<Screened> smiles;
  for (const std::span smile : by_expiry(quotes))
    mark_butterflies(smiles.emplace_back(sound_quotes(smile, tolerance)));
  // A quote that disagrees with two expiries is at fault. Of two that disagree only with each other, the
  // later goes.
  constexpr std::size_t reach = 3;
  mark_calendars(smiles, reach, reach, 2);
  mark_calendars(smiles, reach, 0, 1);
}

void mark_stale(std::span<SmileQuote> quotes, double tolerance) {
  for (const std::span all : by_expiry(quotes)) {
    for (Screened smile = sound_quotes(all, tolerance); smile.size() >= fewest_for_cubics;) {
      const std::size_t worst = highest(smile.size(), [&](std::size_t k) { return off_the_smile(smile, k); });
      if (off_the_smile(smile, worst) <= 1) break;
      // A stale quote throws off the cubics of its neighbours too.
      const std::size_t culprit =
          worst - 2 + highest(5, [&](std::size_t k) { return -kinks_without(smile, worst, worst - 2 + k); });
      blame(smile, culprit, "stale, being off the smile of its neighbours");
    }
  }
}

}  // namespace gridstride::finance::assets
