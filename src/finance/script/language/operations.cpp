#include "finance/script/language/operations.hpp"

#include <algorithm>
#include <cmath>

#include "finance/script/language/literals.hpp"

namespace gridstride::finance::script::language {
namespace {

bool holds_items(const Memory& memory, Value value) {
  return memory.is(value, Sequence::Kind::list) || memory.is(value, Sequence::Kind::tuple);
}

Value concatenated(State& state, Value a, Value b) {
  Memory& memory = state.memory;
  Sequence whole{memory.indexable(a).kind, memory.items(a)};
  if (!memory.is(b, whole.kind)) refuse("{} cannot be added to {}", memory.describe(b), memory.describe(a));
  for (const Value item : memory.items(b)) whole.items.push_back(item);
  return memory.make(std::move(whole));
}

Value repeated(State& state, Value sequence, Value times) {
  const std::vector<Value> items = state.memory.items(sequence);
  const double length = static_cast<double>(as_whole(state, times, "the count of a list's repeats")) *
                        static_cast<double>(items.size());
  require(length <= max_list_length, "a list is longer than the limit of {} items", max_list_length);
  Sequence whole{state.memory.indexable(sequence).kind};
  while (static_cast<double>(whole.items.size()) < length)
    whole.items.insert(whole.items.end(), items.begin(), items.end());
  return state.memory.make(std::move(whole));
}

/// As in Python, the quotient rounds down and the remainder has the sign of the divisor.
Value whole_division(State& state, Operator meaning, Value dividend, Value divisor) {
  const std::string_view what = meaning == Operator::modulo ? "an operand of %" : "an operand of //";
  const double a = as_constant(state, dividend, what);
  const double b = as_constant(state, divisor, what);
  if (b == 0) return state.builder.apply(Expression::Kind::divide, Value::of(a), Value::of(b));
  require(std::isfinite(a) && std::isfinite(b), "{} must be finite", what);
  double remainder = std::fmod(a, b);
  double quotient = std::round((a - remainder) / b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) {
    remainder += b;
    quotient -= 1;
  }
  return Value::of(meaning == Operator::modulo ? remainder : quotient);
}

bool is_date(const Memory& memory, Value value) {
  return value.kind == Value::Kind::string && date_literal(memory.text(value));
}

// NOLINTNEXTLINE(misc-no-recursion): check_depth() bounds the depth.
Value equals(State& state, Value a, Value b, int depth = 0) {
  Builder& builder = state.builder;
  Memory& memory = state.memory;
  if (a.is_numeric() && is_date(memory, b)) b = as_number(state, b);
  if (b.is_numeric() && is_date(memory, a)) a = as_number(state, a);
  if (builder.is_truth(a) && builder.is_truth(b)) return builder.select(a, b, builder.negation(b));
  if (a.is_numeric() && b.is_numeric()) return builder.apply(Expression::Kind::equal, a, b);
  if (a == b || a.kind != Value::Kind::sequence || b.kind != Value::Kind::sequence)
    return Value::of_truth(a == b);
  check_depth(depth);
  if (memory.indexable(a).kind != memory.indexable(b).kind || memory.length(a) != memory.length(b))
    return never;
  Value all = always;
  for (std::size_t i = 0; i < memory.length(a) && all != never; ++i) {
    const Value item = memory.item(a, i);
    all = builder.both(all, equals(state, item, memory.item(b, i), depth + 1));
  }
  return all;
}

Value contains(State& state, Value sequence, Value wanted) {
  state.memory.start_reading(sequence);
  Value found = never;
  for (std::size_t i = 0; i < state.memory.length(sequence) && found != always; ++i) {
    found = state.builder.either(found, equals(state, wanted, state.memory.item(sequence, i)));
  }
  return found;
}

Value on_numbers(State& state, Expression::Kind kind, Value a, Value b) {
  a = as_number(state, a);
  b = as_number(state, b);
  return kind == Expression::Kind::power ? state.builder.power(a, b) : state.builder.apply(kind, a, b);
}

}  // namespace

Value as_number(State& state, Value value) {
  if (value.is_numeric()) return value;
  if (value.kind == Value::Kind::string) {
    if (const auto date = date_literal(state.memory.text(value)))
      return Value::of(state.market.time_of(*date));
  }
  refuse("expected a number, but found {}", state.memory.describe(value));
}

double as_constant(State& state, Value value, std::string_view what) {
  const auto number = state.builder.uniform(as_number(state, value));
  if (!number) refuse("{} must be the same on every path", what);
  return *number;
}

std::int64_t as_whole(State& state, Value value, std::string_view what) {
  const double number = as_constant(state, value, what);
  require(number == std::floor(number), "{} must be a whole number, not {}", what, number);
  require(std::abs(number) <= 0x1p53, "{} is too large at {}", what, number);
  return static_cast<std::int64_t>(number);
}

Value as_truth(State& state, Value value) {
  if (value.is_numeric()) return state.builder.truth(value);
  if (value.kind == Value::Kind::none) return never;
  if (value.kind == Value::Kind::string) return Value::of_truth(!state.memory.text(value).empty());
  const bool is_iterator =
      state.memory.is(value, Sequence::Kind::zip) || state.memory.is(value, Sequence::Kind::reversed);
  return Value::of_truth(is_iterator || state.memory.length(value) > 0);
}

Value operate(State& state, Operator meaning, Value a, Value b) {
  using Kind = Expression::Kind;
  Builder& builder = state.builder;
  switch (meaning) {
    case Operator::add:
      return holds_items(state.memory, a) ? concatenated(state, a, b) : on_numbers(state, Kind::add, a, b);
    case Operator::subtract:
      return on_numbers(state, Kind::subtract, a, b);
    case Operator::multiply:
      if (holds_items(state.memory, a)) return repeated(state, a, b);
      return holds_items(state.memory, b) ? repeated(state, b, a) : on_numbers(state, Kind::multiply, a, b);
    case Operator::divide:
      return on_numbers(state, Kind::divide, a, b);
    case Operator::power:
      return on_numbers(state, Kind::power, a, b);
    case Operator::floor_divide:
    case Operator::modulo:
      return whole_division(state, meaning, a, b);
    case Operator::bit_and:
    case Operator::bit_or:
      require(builder.is_truth(a) && builder.is_truth(b),
              "& and | take only truth values; put each comparison in brackets");
      return meaning == Operator::bit_and ? builder.both(a, b) : builder.either(a, b);
    case Operator::less:
      return on_numbers(state, Kind::greater, b, a);
    case Operator::at_most:
      return on_numbers(state, Kind::at_least, b, a);
    case Operator::greater:
      return on_numbers(state, Kind::greater, a, b);
    case Operator::at_least:
      return on_numbers(state, Kind::at_least, a, b);
    case Operator::equal:
      return equals(state, a, b);
    case Operator::unequal:
      return builder.negation(equals(state, a, b));
    case Operator::in:
      return contains(state, b, a);
    case Operator::not_in:
      return builder.negation(contains(state, b, a));
    case Operator::is:
    case Operator::is_not:
      break;
  }
  return Value::of_truth((a == b) == (meaning == Operator::is));
}

std::size_t position_in(State& state, Value sequence, Value index) {
  const Sequence& indexed = state.memory.indexable(sequence);
  const auto length =
      static_cast<std::int64_t>(indexed.kind == Sequence::Kind::range ? indexed.count : indexed.items.size());
  const std::int64_t position = as_whole(state, index, "an index");
  require(position >= -length && position < length, "the index {} is out of range for a length of {}",
          position, length);
  return position < 0 ? position + length : position;
}

std::size_t range_length(std::int64_t start, std::int64_t stop, std::int64_t step) {
  require(step != 0, "a step cannot be 0");
  const std::int64_t span = step > 0 ? stop - start : start - stop;
  return span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
}

Value slice(State& state, Value sequence, Value start, Value stop, Value step) {
  Memory& memory = state.memory;
  Sequence part{memory.indexable(sequence).kind};
  const auto length = static_cast<std::int64_t>(memory.length(sequence));
  const std::int64_t stride = step.kind == Value::Kind::none ? 1 : as_whole(state, step, "a slice's step");
  const std::int64_t lowest = stride < 0 ? -1 : 0;
  const auto bound = [&](Value value, bool is_low) {
    if (value.kind == Value::Kind::none) return is_low ? lowest : lowest + length;
    const std::int64_t position = as_whole(state, value, "a slice's bound");
    return std::clamp(position < 0 ? position + length : position, lowest, lowest + length);
  };
  const std::int64_t first = bound(start, stride > 0);
  const std::size_t count = range_length(first, bound(stop, stride < 0), stride);
  if (part.kind == Sequence::Kind::range) {
    const double spacing =
        memory.indexable(sequence).items[1].number * static_cast<double>(count > 1 ? stride : 1);
    part.items = {count == 0 ? Value::of(0) : memory.item(sequence, first), Value::of(spacing)};
    part.count = count;
  } else {
    for (std::int64_t i = 0; std::cmp_less(i, count); ++i)
      part.items.push_back(memory.item(sequence, first + i * stride));
  }
  return memory.make(std::move(part));
}

}  // namespace gridstride::finance::script::language
