/// Runs a program's instructions one by one, each for a whole lane of paths.
#pragma once

#include "finance/script/kernel/curve_routines.hpp"

namespace gridstride::finance::script {

template <class Lane, class Sink>
GS_OUTLINE void interpret_other(const Path<Lane, Sink>& path, const Instruction& next, Lane& result,
                                std::array<Lane, 4>& tails) {
  const auto op = static_cast<Op>(next.op_and_result);
  if (op == Op::spline) {
    prefetch(look_ups_from(path.program, next.c));
    result = path.template spline<false>(path.memory[next.a], path.memory[next.b], next.c);
  } else if (op == Op::read || op == Op::write || op == Op::reverse) {
    result = run_routine(path, next.c, op == Op::reverse, Lane(path.memory[next.a]));
  } else if (op == Op::normal) {
    Lane tail = tails[0];
    GS_UNROLL
    for (int k = 1; k < 4; ++k) {
      if (k == next.c) tail = tails[k];
    }
    result = random::normal_from_tail(tail);
  } else if (op == Op::look_up) {
    result = path.look_up(path.memory[next.a], next.c, next.b);
  } else if (op == Op::spline_slope) {
    result = path.template spline<true>(path.memory[next.a], Lane(0), next.c);
  } else if (op == Op::philox) {
    tails = path.philox(next.c);
  } else if (op == Op::draw) {
    result = path.memory[next.c];
  } else if (op == Op::sum) {
    path.sum(path.memory[next.a], next.c);
  } else if (op == Op::record) {
    path.record(path.memory[next.a], next.c);
  } else if (op == Op::spread) {
    path.spread(path.memory[next.a], path.memory[next.b], next.c);
  } else if (op == Op::flush) {
    path.flush(next.b, next.c);
  }
}

/// Does a constant or some arithmetic, in each of the memories.
template <Op op, class Lane, std::size_t count>
GS_INLINE void interpret_number(const std::array<Column<Lane>, count>& memories, const Instruction& next,
                                const RealOf<Lane>* numbers) {
  const int result = next.op_and_result >> 8;
  GS_UNROLL
  for (const Column<Lane> memory : memories) {
    if constexpr (op == Op::constant) {
      memory[result] = Lane(numbers[next.c]);
    } else {
      const Lane& a = memory[next.a];
      memory[result] = apply<op>(a, operand_count(op) > 1 ? memory[next.b] : a,
                                 operand_count(op) > 2 ? memory[next.c] : a);
    }
  }
}

/// The more lanes there are, the less the time that each instruction takes to decode counts.
template <class Lane, class Sink, std::size_t count>
GS_INLINE void interpret(const std::array<Path<Lane, Sink>, count>& paths) {
  const auto& program = paths[0].program;
  std::array<Column<Lane>, count> memories;
  std::array<std::array<Lane, 4>, count> tails;
  for (std::size_t k = 0; k < count; ++k) {
    if (program.stores_draws) paths[k].store_draws();
    memories[k] = paths[k].memory;
    tails[k] = {Lane(0), Lane(0), Lane(0), Lane(0)};
  }
  const auto* const numbers = program.numbers;
  GS_NO_UNROLL
  for (int place = 0; place < program.instruction_count; ++place) {
    if (place % 32 == 0)
      prefetch(Ahead<Instruction>{program.instructions, place + 16, program.instruction_count});
    const Instruction next = program.instructions[place];
    const auto calculate = [&]<Op op>() GS_INLINE_LAMBDA { interpret_number<op>(memories, next, numbers); };
    dispatch(static_cast<Op>(next.op_and_result), calculate, [&]() GS_INLINE_LAMBDA {
      if (static_cast<Op>(next.op_and_result) == Op::constant)
        return calculate.template operator()<Op::constant>();
      GS_NO_UNROLL
      for (std::size_t k = 0; k < count; ++k)
        interpret_other(paths[k], next, paths[k].memory[next.op_and_result >> 8], tails[k]);
    });
  }
  finish_prefetching();
}

}  // namespace gridstride::finance::script
