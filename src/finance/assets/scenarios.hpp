/// Lists the simulations of each asset that a path takes.
///
/// Where Feller's condition fails badly, as it does for most fitted parameters, the pathwise derivative of
/// Heston's variance has infinite variance. So whatever acts through that variance is a central difference on
/// the path's own draws, for which only the asset concerned is simulated again.
#pragma once

#include "finance/assets/model_tables.hpp"

namespace gridstride::finance::assets {

/// The tables must have their steps and their assets' outputs.
template <class Real>
void add_scenarios(const SteppedMarket& stepped, Greeks greeks, ModelTables<Real>& tables);

}  // namespace gridstride::finance::assets
