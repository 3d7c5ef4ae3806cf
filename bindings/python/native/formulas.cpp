/// The formulas of Black and Bachelier, on arrays of options.
#include <cmath>

#include "core/require.hpp"
#include "finance/assets/forward_option.hpp"
#include "job.hpp"

namespace gridstride::python {
namespace {

using finance::assets::ForwardOption;

/// A row has 1 for a call or -1 for a put, the forward, strike, expiry and discount, and the formula's input.
using OptionRows = nb::ndarray<const double, nb::shape<-1, 6>, nb::c_contig, nb::device::cpu>;
using Answers = nb::ndarray<double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Sets each answer to formula(option, input), or to NaN if its row has a missing value.
template <class Formula>
void for_each_option(const OptionRows& rows, bool is_normal, const Answers& answers, const Formula& formula) {
  require(answers.size() == rows.shape(0), "there must be an answer for each option");
  const Released released;
  for (std::size_t k = 0; k < answers.size(); ++k) {
    const std::span row(&rows(k, 0), rows.shape(1));
    try {
      answers(k) =
          std::ranges::any_of(row, [](double each) { return std::isnan(each); })
              ? NAN
              : formula(ForwardOption{row[0] > 0, is_normal, row[1], row[2], row[3], row[4]}, row[5]);
    } catch (const InputError& error) {
      if (answers.size() == 1) throw;
      refuse("the option at position {}: {}", k, error.what());
    }
  }
}

}  // namespace

void define_formulas(nb::module_& module) {
  module.def("formula_prices", [](const OptionRows& rows, bool is_normal, const Answers& prices) {
    for_each_option(rows, is_normal, prices, finance::assets::formula_price);
  });
  module.def("formula_volatilities",
             [](const OptionRows& rows, bool is_normal, bool refuses, const Answers& volatilities) {
               for_each_option(rows, is_normal, volatilities, [&](const ForwardOption& option, double price) {
                 const std::optional<double> found = finance::assets::formula_volatility(option, price);
                 if (!found && refuses) finance::assets::refuse_price(option, price);
                 return found.value_or(NAN);
               });
             });
}

}  // namespace gridstride::python
