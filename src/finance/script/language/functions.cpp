#include "finance/script/language/functions.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <numbers>

#include "finance/script/language/literals.hpp"

namespace gridstride::finance::script::language {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

namespace builtin {

using Kind = Expression::Kind;

template <Kind Operation>
Value unary(State& state, const Arguments& arguments) {
  return state.builder.apply(Operation, as_number(state, arguments.positional[0]));
}

Value log(State& state, const Arguments& arguments) {
  const Value natural = unary<Kind::log>(state, arguments);
  if (arguments.positional.size() == 1) return natural;
  return state.builder.apply(Kind::divide, natural,
                             state.builder.apply(Kind::log, as_number(state, arguments.positional[1])));
}

Value pow(State& state, const Arguments& arguments) {
  return operate(state, Operator::power, arguments.positional[0], arguments.positional[1]);
}

Value extreme_of_two(State& state, Kind kind, Value a, Value b) {
  Builder& builder = state.builder;
  if (!builder.is_truth(a) || !builder.is_truth(b)) return builder.apply(kind, a, b);
  return kind == Kind::minimum ? builder.both(a, b) : builder.either(a, b);
}

template <Kind Operation>
Value extreme(State& state, const Arguments& arguments) {
  const auto items =
      arguments.positional.size() == 1 ? state.memory.items(arguments.positional[0]) : arguments.positional;
  require(!items.empty(), "an empty list has no {}", Operation == Kind::minimum ? "minimum" : "maximum");
  Value result = as_number(state, items[0]);
  for (const Value item : std::span(items).subspan(1))
    result = extreme_of_two(state, Operation, result, as_number(state, item));
  return result;
}

/// Sorts by insertion, with a minimum and a maximum for each exchange, so the items may differ between paths.
Value sorted(State& state, const Arguments& arguments) {
  auto items = state.memory.items(arguments.positional[0]);
  for (Value& item : items) item = as_number(state, item);
  if (std::ranges::none_of(items, &Value::varies)) {
    state.progress.spend(10 * items.size());
    std::ranges::stable_sort(items, {}, &Value::number);
  } else {
    for (std::size_t end = 1; end < items.size(); ++end) {
      state.progress.spend(end);
      for (std::size_t i = end; i > 0; --i) {
        const Value least = extreme_of_two(state, Kind::minimum, items[i - 1], items[i]);
        items[i] = extreme_of_two(state, Kind::maximum, items[i - 1], items[i]);
        items[i - 1] = least;
      }
    }
  }
  if (as_constant(state, as_truth(state, arguments.named), "reverse") != 0) std::ranges::reverse(items);
  return state.memory.make({Sequence::Kind::list, std::move(items)});
}

template <Operator Meaning>
Value accumulate(State& state, const Arguments& arguments) {
  std::optional<Value> result;
  if (arguments.positional.size() == 2) result = arguments.positional[1];
  for (const Value item : state.memory.items(arguments.positional[0])) {
    result = result ? operate(state, Meaning, *result, item) : as_number(state, item);
  }
  return result.value_or(Value::of(Meaning == Operator::add ? 0 : 1));
}

template <bool All>
Value quantify(State& state, const Arguments& arguments) {
  Value result = Value::of_truth(All);
  for (const Value item : state.memory.items(arguments.positional[0])) {
    const Value truth = as_truth(state, item);
    result = All ? state.builder.both(result, truth) : state.builder.either(result, truth);
  }
  return result;
}

Value len(State& state, const Arguments& arguments) {
  const Sequence& sequence = state.memory.indexable(arguments.positional[0]);
  return Value::of(
      static_cast<double>(sequence.kind == Sequence::Kind::range ? sequence.count : sequence.items.size()));
}

Value to_bool(State& state, const Arguments& arguments) {
  return as_truth(state, arguments.positional[0]);
}

Value to_float(State& state, const Arguments& arguments) {
  const Value value = arguments.positional[0];
  if (value.kind == Value::Kind::string) {
    if (state.memory.text(value) == "inf") return Value::of(infinity);
    if (state.memory.text(value) == "-inf") return Value::of(-infinity);
  }
  const Value number = as_number(state, value);
  return number.varies() ? number : Value::of(number.number);
}

double to_be_rounded(State& state, Value value) {
  const double number = as_constant(state, value, "a number that is rounded");
  require(std::isfinite(number), "{} cannot be rounded", number);
  return number;
}

Value to_int(State& state, const Arguments& arguments) {
  const Value value = arguments.positional[0];
  return value.varies() && state.builder.is_truth(value) ? value
                                                         : Value::of(std::trunc(to_be_rounded(state, value)));
}

Value floor(State& state, const Arguments& arguments) {
  return Value::of(std::floor(to_be_rounded(state, arguments.positional[0])));
}

Value ceil(State& state, const Arguments& arguments) {
  return Value::of(std::ceil(to_be_rounded(state, arguments.positional[0])));
}

/// As in Python, it rounds the exact value of the double, and a tie goes to the even neighbour.
Value round(State& state, const Arguments& arguments) {
  double number = to_be_rounded(state, arguments.positional[0]);
  if (arguments.positional.size() == 1) return Value::of(std::nearbyint(number));
  const std::int64_t digits = as_whole(state, arguments.positional[1], "the count of digits");
  require(digits >= 0 && digits <= 20, "round() takes from 0 to 20 digits, not {}", digits);
  state.progress.spend(20);
  const std::string text = fmt::format("{:.{}f}", number, digits);
  std::from_chars(text.data(), text.data() + text.size(), number);
  return Value::of(number);
}

template <Sequence::Kind Result>
Value collect(State& state, const Arguments& arguments) {
  return state.memory.make({Result, arguments.positional.empty()
                                        ? std::vector<Value>()
                                        : state.memory.items(arguments.positional[0])});
}

Value make_range(State& state, std::int64_t start, std::int64_t step, std::size_t count) {
  require(count <= max_list_length, "a range is longer than the limit of {} items", max_list_length);
  return state.memory.make({Sequence::Kind::range,
                            {Value::of(static_cast<double>(start)), Value::of(static_cast<double>(step))},
                            count});
}

Value range(State& state, const Arguments& arguments) {
  const std::size_t count = arguments.positional.size();
  const auto whole = [&](std::size_t i) {
    return as_whole(state, arguments.positional[i], "an argument of range()");
  };
  const std::int64_t start = count == 1 ? 0 : whole(0);
  const std::int64_t stop = whole(count == 1 ? 0 : 1);
  const std::int64_t step = count == 3 ? whole(2) : 1;
  return make_range(state, start, step, range_length(start, stop, step));
}

Value zip(State& state, const Arguments& arguments) {
  Sequence rows{Sequence::Kind::zip, arguments.positional};
  for (const Value source : rows.items)
    rows.depth = std::max(rows.depth, state.memory.start_reading(source) + 1);
  if (as_truth(state, arguments.named) != never) {
    const std::size_t length = state.memory.length(rows.items[0]);
    for (const Value source : rows.items) {
      const std::size_t other = state.memory.length(source);
      require(other == length, "zip() is strict, but has lists of {} and {} items", length, other);
    }
  }
  return state.memory.make(std::move(rows));
}

Value enumerate(State& state, const Arguments& arguments) {
  require(arguments.positional.size() == 1 || arguments.named.kind == Value::Kind::none,
          "start is given twice");
  const Value start = arguments.positional.size() == 2 ? arguments.positional[1] : arguments.named;
  const std::int64_t first =
      start.kind == Value::Kind::none ? 0 : as_whole(state, start, "the start of enumerate()");
  return zip(state, {{make_range(state, first, 1, max_list_length), arguments.positional[0]}});
}

Value reversed(State& state, const Arguments& arguments) {
  return state.memory.make({Sequence::Kind::reversed, arguments.positional,
                            static_cast<std::size_t>(len(state, arguments).number)});
}

Value date(State& state, const Arguments& arguments) {
  const std::int64_t year = as_whole(state, arguments.positional[0], "a year");
  const std::int64_t month = as_whole(state, arguments.positional[1], "a month");
  const std::int64_t day = as_whole(state, arguments.positional[2], "a day");
  state.progress.spend(10);
  const std::string text = fmt::format("{:04}-{:02}-{:02}", year, month, day);
  const auto found = date_literal(text);
  if (!found) refuse("there is no such date as {}", text);
  return Value::of(state.market.time_of(*found));
}

double time_at(State& state, const Arguments& arguments, std::size_t position) {
  return as_constant(state, arguments.positional[position], "a time");
}

Value spot(State& state, const Arguments& arguments) {
  if (arguments.positional.size() == 1) return state.market.spot({}, time_at(state, arguments, 0));
  const Value name = arguments.positional[0];
  if (name.kind != Value::Kind::string)
    refuse("spot(name, t) needs an asset's name first, not {}", state.memory.describe(name));
  return state.market.spot(state.memory.text(name), time_at(state, arguments, 1));
}

Value bond(State& state, const Arguments& arguments) {
  return state.market.bond(time_at(state, arguments, 0), time_at(state, arguments, 1));
}

Value rate(State& state, const Arguments& arguments) {
  return state.market.rate(time_at(state, arguments, 0), time_at(state, arguments, 1),
                           time_at(state, arguments, 2));
}

Value swap_rate(State& state, const Arguments& arguments) {
  const double time = time_at(state, arguments, 0);
  const Value tenor = arguments.positional[1];
  if (tenor.kind != Value::Kind::string)
    return state.market.swap_rate(time, as_constant(state, tenor, "a tenor"));
  const auto years = tenor_literal(state.memory.text(tenor));
  if (!years) refuse("expected a tenor such as '10Y' or '18M', but found {}", state.memory.describe(tenor));
  return state.market.swap_rate(time, *years);
}

template <Action::Kind Call>
Value act(State& state, const Arguments& arguments) {
  const Value amount = as_number(state, arguments.positional[0]);
  std::vector<Value> regressors;
  if (arguments.named.kind != Value::Kind::none) regressors = state.memory.items(arguments.named);
  for (Value& regressor : regressors) regressor = as_number(state, regressor);
  state.market.act(Call, amount, time_at(state, arguments, 1), regressors);
  return {};
}

constexpr std::size_t many = max_list_length;

constexpr auto functions = std::to_array<Function>({
    {"spot(t) or spot(name, t)", 1, 2, spot},
    {"bond(t, T)", 2, 2, bond},
    {"rate(t, start, end)", 3, 3, rate},
    {"swap_rate(t, tenor)", 2, 2, swap_rate},
    {"pay(amount, t)", 2, 2, act<Action::Kind::pay>, {}, false, {}, true},
    {"exercise(amount, t, regress_on=[...])",
     2,
     2,
     act<Action::Kind::exercise>,
     "regress_on",
     false,
     {},
     true},
    {"cancel(amount, t, regress_on=[...])", 2, 2, act<Action::Kind::cancel>, "regress_on", false, {}, true},
    {"min(a, b, ...) or min(list)", 1, many, extreme<Kind::minimum>, {}, true},
    {"max(a, b, ...) or max(list)", 1, many, extreme<Kind::maximum>, {}, true},
    {"sum(list) or sum(list, start)", 1, 2, accumulate<Operator::add>, {}, true, Value::of(0)},
    {"prod(list)", 1, 1, accumulate<Operator::multiply>, {}, true, Value::of(1)},
    {"any(list)", 1, 1, quantify<false>, {}, true, never},
    {"all(list)", 1, 1, quantify<true>, {}, true, always},
    {"sorted(list, reverse=False)", 1, 1, sorted, "reverse", true},
    {"list(items)", 0, 1, collect<Sequence::Kind::list>, {}, true},
    {"tuple(items)", 0, 1, collect<Sequence::Kind::tuple>, {}, true},
    {"len(list)", 1, 1, len},
    {"range(stop) or range(start, stop, step)", 1, 3, range},
    {"zip(a, b, ..., strict=False)", 1, many, zip, "strict"},
    {"enumerate(list, start=0)", 1, 2, enumerate, "start"},
    {"reversed(list)", 1, 1, reversed},
    {"abs(x)", 1, 1, unary<Kind::absolute>},
    {"exp(x)", 1, 1, unary<Kind::exp>},
    {"log(x) or log(x, base)", 1, 2, log},
    {"sqrt(x)", 1, 1, unary<Kind::sqrt>},
    {"pow(x, y)", 2, 2, pow},
    {"bool(x)", 1, 1, to_bool},
    {"float(x)", 1, 1, to_float},
    {"int(x)", 1, 1, to_int},
    {"round(x) or round(x, digits)", 1, 2, round},
    {"floor(x)", 1, 1, floor},
    {"ceil(x)", 1, 1, ceil},
    {"date(year, month, day)", 3, 3, date},
});

/// These are the names that Python's modules give to the functions above.
constexpr auto aliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"math.exp", "exp"},
    {"math.log", "log"},
    {"math.sqrt", "sqrt"},
    {"math.pow", "pow"},
    {"math.fabs", "abs"},
    {"math.prod", "prod"},
    {"math.floor", "floor"},
    {"math.ceil", "ceil"},
    {"datetime.date", "date"},
});

}  // namespace builtin
}  // namespace

const Function* function_named(std::string_view name) {
  for (const auto& [alias, meaning] : builtin::aliases) {
    if (name == alias) name = meaning;
  }
  const auto* found = std::ranges::find(builtin::functions, name, &Function::name);
  return found == builtin::functions.end() ? nullptr : found;
}

std::optional<double> constant_named(std::string_view name) {
  if (name == "math.pi") return std::numbers::pi;
  if (name == "math.e") return std::numbers::e;
  if (name == "math.inf") return infinity;
  return {};
}

}  // namespace gridstride::finance::script::language
