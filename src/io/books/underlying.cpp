#include "io/books/underlying.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using Share = BookMarket::Share;

const Share* need_share(const BookMarket& market, std::string_view name) {
  if (const Share* share = market.find_share(name)) return share;
  std::vector<std::string_view> names(market.shares.size());
  std::ranges::copy(market.shares | std::views::transform(&Share::name), names.begin());
  refuse("its underlying '{}' is not one of the job's assets; {}", excerpt(name), suggestion(name, names));
}

/// Returns the share that a text such as "95%" stands for, or nothing if it has no percent sign.
std::optional<double> percentage_in(std::string_view key, std::string_view text) {
  if (!text.ends_with('%')) return std::nullopt;
  const std::optional<double> share = parse_rate(text);
  require(share.has_value(), "{} '{}' is not a percentage", key, excerpt(text));
  return share;
}

}  // namespace

OptionUnderlying::OptionUnderlying(const TradeFields& fields, const BookMarket& market, const Moment& start)
    : fields_(fields), market_(market), start_(start) {
  find_shares();
  if (fields.says("combine")) combine_ = choose<Combine>("combine", fields["combine"]);
  if (fields.says("weights")) {
    for (const std::string_view text : for_each_share("weights")) {
      const std::optional<double> percentage = percentage_in("a weight", text);
      weights_.push_back(percentage ? *percentage : read_amount("a weight", text, fields.decimal_marks));
    }
    require(std::ranges::count(weights_, 0) < std::ssize(weights_), "its weights are all zero");
  }
  if (fields.says("initial")) read_initial();
}

void OptionUnderlying::find_shares() {
  if (market_.in_model && market_.shares[0].name.empty()) {
    require(fields_.list("underlying").size() <= 1,
            "its underlying has several assets, and [model] has one; give each an [[asset]] table");
  } else if (fields_.says("underlying")) {
    const auto is_name = [&](std::string_view name) { return market_.find_share(name) != nullptr; };
    for (const std::string_view name : fields_.items("underlying", is_name)) {
      const Share* share = need_share(market_, name);
      require(std::ranges::count(shares_, share) == 0, "its underlying has '{}' twice", share->name);
      shares_.push_back(share);
    }
  }
  if (!shares_.empty()) return;
  require(market_.shares.size() == 1, "it needs an underlying, since the job has {} assets",
          market_.shares.size());
  shares_ = {market_.shares.data()};
}

std::vector<std::string_view> OptionUnderlying::for_each_share(std::string_view key) const {
  const auto is_number = [](std::string_view text) {
    return parse_rate(text) || parse_amount(text, '.') || parse_amount(text, ',');
  };
  const std::vector pairs = fields_.pairs(key);
  std::vector<std::string_view> texts(pairs.size());
  if (pairs.empty()) texts = shares_.size() == 1 ? fields_.list(key) : fields_.items(key, is_number);
  require(texts.size() == shares_.size(), "{} has {} numbers, and its underlying has {} assets", key,
          texts.size(), shares_.size());
  for (const auto& [name, text] : pairs) {
    const auto share = std::ranges::find(shares_, market_.find_share(name));
    require(share != shares_.end(), "{} has '{}', which is not in its underlying", key, excerpt(name));
    require(texts[share - shares_.begin()].empty(), "{} has '{}' twice", key, excerpt(name));
    texts[share - shares_.begin()] = text;
  }
  return texts;
}

void OptionUnderlying::read_initial() {
  const std::string word = normalized(fields_["initial"]);
  initial_level_ = level_of(std::vector(shares_.size(), 1.0));
  if (start_.time > 0) {
    require(word == "start",
            "it starts later, so its initial prices are not known yet; write initial = \"start\"");
    return;
  }
  std::vector<double> prices;
  if (word == "start") {
    prices = prices_at_start("initial = \"start\"");
  } else if (word == "spot") {
    prices = spots();
  } else {
    for (const std::string_view text : for_each_share("initial")) {
      const double spot = shares_[prices.size()]->spot;
      const double price = prices.emplace_back(read_price("initial", text, fields_.decimal_marks, spot));
      require(price >= spot / 1000 && price <= spot * 1000,
              "an initial price of {} is over 1,000 times away from its asset's spot of {}", price, spot);
    }
  }
  weights_.resize(shares_.size(), 1);
  std::ranges::transform(weights_, prices, weights_.begin(), std::divides{});
}

double OptionUnderlying::level_of(const std::vector<double>& prices) const {
  std::vector<double> terms = prices;
  std::ranges::transform(weights_, prices, terms.begin(), std::multiplies{});
  if (combine_ == Combine::sum) return std::accumulate(terms.begin(), terms.end(), 0.0);
  return combine_ == Combine::best ? std::ranges::max(terms) : std::ranges::min(terms);
}

std::vector<double> OptionUnderlying::spots() const {
  std::vector<double> prices(shares_.size());
  std::ranges::transform(shares_, prices.begin(), &Share::spot);
  return prices;
}

std::vector<double> OptionUnderlying::closes(const Moment& day) const {
  std::vector<double> prices;
  for (const Share* share : shares_) {
    const auto found = day.date ? share->closes.find(*day.date) : share->closes.end();
    if (found == share->closes.end()) return {};
    require(found->second >= share->spot / 100 && found->second <= share->spot * 100,
            "the close of {} on {} is over 100 times away from its asset's spot of {}", found->second,
            day.text(), share->spot);
    prices.push_back(found->second);
  }
  return prices;
}

bool OptionUnderlying::has_closes() const {
  return std::ranges::any_of(shares_, [](const Share* share) { return !share->closes.empty(); });
}

std::optional<double> OptionUnderlying::close_on(const Moment& day) const {
  const std::vector prices = closes(day);
  return prices.empty() ? std::nullopt : std::optional(level_of(prices));
}

std::vector<double> OptionUnderlying::prices_at_start(std::string_view purpose) const {
  std::vector prices = start_.time < 0 ? closes(start_) : spots();
  require(
      !prices.empty(),
      "{} refers to the prices at its start, {}, which the job lacks; write prices in its place, or give a "
      "file of closes that has that day",
      purpose, start_.text());
  return prices;
}

bool OptionUnderlying::is_spread() const {
  return std::ranges::any_of(weights_, [](double weight) { return weight < 0; });
}

double OptionUnderlying::reference(std::string_view term) const {
  if (initial_level_) return start_.time > 0 ? 1 : *initial_level_;
  const std::vector prices = prices_at_start(term);
  const bool are_alike = start_.time <= 0 && std::ranges::min(prices) == std::ranges::max(prices);
  require(combine_ == Combine::sum || shares_.size() == 1 || !weights_.empty() || are_alike,
          "{} could be of each asset's own price, or of the {} price; write initial = \"start\" to compare "
          "performances, or weights of 1 to compare prices",
          term, combine_ == Combine::best ? "highest" : "lowest");
  return start_.time > 0 ? 1 : level_of(prices);
}

double OptionUnderlying::read_percentage_or_level(std::string_view key, std::string_view text) const {
  if (const auto percentage = percentage_in(key, text)) {
    const double level = reference(fmt::format("{} '{}'", key, text));
    require(level > 0 || *percentage == 1 || *percentage == 0,
            "{} '{}' is a percentage of a spread of {:g}, which is not above 0; write the level itself", key,
            text, level);
    return *percentage * level;
  }
  const double level = read_price(key, text, fields_.decimal_marks, std::abs(level_of(spots())));
  require(start_.time <= 0 || level == 0,
          "it starts later, so its {} must be a percentage of the level then, such as 100%, and not '{}'; to "
          "start only its observations later, give first_date or a schedule in place of start",
          key, excerpt(text));
  if (initial_level_ && level != 0) {
    // A price, or a percentage without its sign, would be taken for a performance.
    const bool fits = is_spread() ? std::abs(level) <= 2 * std::max(1.0, std::abs(*initial_level_))
                                  : level >= *initial_level_ / 10 && level <= 2 * *initial_level_;
    require(
        fits,
        "with initial prices its underlying starts at {:g}, so write its {} of {} as a percentage of that",
        *initial_level_, key, excerpt(text));
  }
  return level;
}

double OptionUnderlying::read_level(std::string_view key) const {
  return read_percentage_or_level(key, fields_.given(key));
}

double OptionUnderlying::read_fixing(std::string_view text) const {
  require(!text.ends_with('%') || initial_level_,
          "the fixing '{}' is a percentage, which needs initial prices; write the level itself",
          excerpt(text));
  const double fixing = read_percentage_or_level("fixing", text);
  const double level = level_of(spots());
  require(is_spread() || (fixing >= level / 100 && fixing <= level * 100),
          "the fixing '{}' is over 100 times away from the spot; put spaces between prices, and none in them",
          excerpt(text));
  return fixing;
}

bool OptionUnderlying::is_likely_level(double level) const {
  const double today = level_of(spots());
  return is_spread() || (level > today / 10 && level < today * 10);
}

bool OptionUnderlying::is_struck_today() const {
  const std::string initial = normalized(fields_["initial"]);
  if (initial_level_) return initial == "spot" || (initial == "start" && start_.time == 0);
  const auto is_relative = [&](std::string_view key) {
    return fields_[key].ends_with('%') || normalized(fields_[key]) == "atm";
  };
  return start_.time == 0 && (is_relative("strike") || is_relative("barrier") || is_relative("rebate"));
}

double OptionUnderlying::read_rebate() const {
  const std::string_view text = fields_["rebate"];
  const std::optional<double> percentage = percentage_in("rebate", text);
  if (!percentage) return fields_.amount("rebate");
  if (initial_level_) return *percentage * *initial_level_;
  require(start_.time <= 0,
          "its rebate '{}' is a percentage of a level that is not known yet; write an amount", text);
  return *percentage * reference(fmt::format("rebate '{}'", text));
}

void OptionUnderlying::describe(Option& option) const {
  if (!market_.in_model) {
    for (const Share* share : shares_) option.underlying.push_back(share->name);
  }
  option.weights = weights_;
  if (shares_.size() > 1) option.combine = combine_;
  option.start = std::max(start_.time, 0.0);
  option.performance = initial_level_ && start_.time > 0;
  if (normalized(fields_["strike"]) != "atm") {
    option.strike = read_level("strike");
  } else if (shares_.size() > 1 || !weights_.empty() || start_.time != 0) {
    option.strike = reference("strike 'atm'");
  }
}

}  // namespace gridstride::io
