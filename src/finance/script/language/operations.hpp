/// Python's operators, subscripts and conversions, on values of any kind.
#pragma once

#include <cstdint>
#include <string_view>

#include "finance/script/language/market.hpp"
#include "finance/script/language/memory.hpp"
#include "finance/script/language/syntax.hpp"

namespace gridstride::finance::script::language {

/// All that a script works on.
struct State {
  State(const Script& script, const Setting& setting, std::size_t variables, Progress& progress)
      : progress(progress),
        builder(progress),
        memory(variables, builder, progress),
        market(script, setting, builder, progress) {}

  Progress& progress;
  Builder builder;
  Memory memory;
  Market market;
};

/// Returns a number or a truth value as it is, and a string that is a date as its time. It refuses the rest.
Value as_number(State& state, Value value);
/// These two refuse a value that differs between paths, and call it `what` when they do.
double as_constant(State& state, Value value, std::string_view what);
std::int64_t as_whole(State& state, Value value, std::string_view what);
Value as_truth(State& state, Value value);

Value operate(State& state, Operator meaning, Value a, Value b);

/// Turns an index, which may count from the end, into a position.
std::size_t position_in(State& state, Value sequence, Value index);
/// A bound that is left out is None.
Value slice(State& state, Value sequence, Value start, Value stop, Value step);
/// Counts the items of range(start, stop, step).
std::size_t range_length(std::int64_t start, std::int64_t stop, std::int64_t step);

}  // namespace gridstride::finance::script::language
