/// Runs a program's instructions one by one, each for a whole lane of paths.
#pragma once

#include "finance/script/kernel/path.hpp"

namespace gridstride::finance::script {

template <class Lane, class Sink>
GS_INLINE void interpret_other(const Path<Lane, Sink>& path, const Instruction& next, Lane& result,
                               std::array<Lane, 4>& tails) {
  const auto op = static_cast<Op>(next.op_and_result);
  if (op == Op::constant) {
    result = Lane(path.program.numbers[next.c]);
  } else if (op == Op::normal) {
    Lane tail = tails[0];
    GS_UNROLL
    for (int k = 1; k < 4; ++k) {
      if (k == next.c) tail = tails[k];
    }
    result = random::normal_from_tail(tail);
  } else if (op == Op::look_up) {
    result = path.look_up(path.memory[next.a], next.c, next.b);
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
  } else {
    path.flush(next.b, next.c);
  }
}

template <class Lane, class Sink>
GS_INLINE void interpret(const Path<Lane, Sink>& path) {
  if (path.program.stores_draws) path.store_draws();
  const Column<Lane> memory = path.memory;
  std::array<Lane, 4> tails{Lane(0), Lane(0), Lane(0), Lane(0)};
  const Instruction* const end = path.program.instructions + path.program.instruction_count;
  GS_NO_UNROLL
  for (const Instruction* place = path.program.instructions; place != end; ++place) {
    const Instruction next = *place;
    Lane& result = memory[next.op_and_result >> 8];
    dispatch(
        static_cast<Op>(next.op_and_result),
        [&]<Op op>() GS_INLINE_LAMBDA {
          const Lane& a = memory[next.a];
          result = apply<op>(a, operand_count(op) > 1 ? memory[next.b] : a,
                             operand_count(op) > 2 ? memory[next.c] : a);
        },
        [&]() GS_INLINE_LAMBDA { interpret_other(path, next, result, tails); });
  }
}

}  // namespace gridstride::finance::script
