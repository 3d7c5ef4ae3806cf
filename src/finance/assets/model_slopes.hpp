#pragma once

#include "finance/assets/greeks.hpp"
#include "finance/assets/model_tables.hpp"
#include "montecarlo/batch_sums.hpp"

namespace gridstride::finance::assets {

/// Turns the sums of a model's outputs, for a book over this `notional`, into those of the book's Greeks.
montecarlo::BatchSums greeks_from(const SteppedMarket& stepped, const GreekRow& greeks,
                                  const ModelLayout& layout, double notional,
                                  const montecarlo::BatchSums& sums, int threads);

}  // namespace gridstride::finance::assets
