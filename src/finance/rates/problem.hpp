#pragma once

#include <span>

#include "finance/rates/timeline.hpp"

namespace gridstride::finance::rates {

/// A book, with the model and the steps that it is valued on.
struct Problem {
  const LiborMarketModel& given;
  const Model& model;
  const Factors& factors;
  const Timeline& timeline;
  std::span<const Position> book;
  /// This is the argument of Timeline::stages().
  double longest_stage = 0;
  /// Whether paths record the stages of the book, which is then all Bermudans, in place of valuing it.
  bool recording = false;
};

}  // namespace gridstride::finance::rates
