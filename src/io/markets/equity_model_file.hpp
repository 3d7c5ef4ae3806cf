/// Saved equity models, as docs/reference/jobs.md describes them.
#pragma once

#include <string>
#include <vector>

#include "gridstride/equity_market.hpp"
#include "io/text/json.hpp"

namespace gridstride::io {

/// Returns the text that save_model() writes: the market's date, and each asset that has a fit.
std::string equity_model_text(const EquityMarket& market);

/// Returns a model's type and parameters, as they are saved.
Json dynamics_json(const AssetDynamics& dynamics);

/// Whether a file looks like a saved equity model. It does not read a pipe, and refuses nothing.
bool is_equity_model(const Source& source);

/// Gives the market the rate of a saved model's fit, or its table of zero rates. Any other curve is not
/// saved, so this then throws InputError.
void load_saved_rates(const Source& source, EquityMarket& market);

/// Gives `asset` the dynamics, the fit and the dividends of the saved asset of its name, or of the only one.
///
/// `market` must already have its rate or curve, and its date if the job gives one; if not, it takes the
/// file's. Its assets are not used, and `asset` may be one of them. A spot of zero means that the job gave
/// none, and the saved one is then used. Dividends that the job gave must be the saved ones. Throws
/// InputError.
void load_asset_model(const Source& source, EquityMarket& market, Asset& asset,
                      std::vector<std::string>& warnings);

}  // namespace gridstride::io
