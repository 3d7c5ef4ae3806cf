/// Which days are business days. The rules are written out here, and not taken from a library, because
/// libraries change them between releases, and a price must not depend on what was installed.
#pragma once

#include "gridstride/curve.hpp"

namespace gridstride::finance {

enum class Holidays {
  /// The days on which SIFMA recommends a full close of the US bond market. These define ISDA's "U.S.
  /// Government Securities Business Day".
  us_government_securities,
  /// The days for which the New York Fed publishes no SOFR: those above, and every Good Friday.
  sofr_publication,
  /// The closing days of the euro area's payment system.
  target,
  /// The Federal Reserve's holidays. One that falls on a Saturday is not made up.
  federal_reserve,
  /// The United States' federal holidays, each kept on the nearest weekday.
  us_settlement,
  london,
  tokyo,
  zurich,
  /// The New York Stock Exchange's, by the rules since 1998.
  nyse,
  /// Eurex's, which have also been Xetra's since 2022.
  eurex,
  /// Saturdays and Sundays alone.
  weekends
};

/// Saturdays and Sundays never are.
bool is_business_day(Holidays holidays, Date date);

}  // namespace gridstride::finance
