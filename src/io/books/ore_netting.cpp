#include "io/books/ore_netting.hpp"

#include <cmath>

#include "core/require.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

double number_or_zero(const XmlElement& element) {
  return element.empty() ? 0 : element.number();
}

double size_or_zero(const XmlElement& element) {
  require(number_or_zero(element) >= 0, "{} is negative", element.name());
  return number_or_zero(element);
}

double period_in_years(const XmlElement& element, std::string_view otherwise) {
  const std::optional<finance::Tenor> tenor = parse_tenor(element.empty() ? otherwise : element.text());
  if (!tenor) refuse("{} '{}' is not a period such as 10D or 2W", element.name(), excerpt(element.text()));
  return tenor->years;
}

/// Reads the terms that a Collateral has. The defaults are ORE's.
Collateral terms_of(const XmlElement& csa) {
  csa.expect("Bilateral", {"bilateral", "callonly", "postonly"});
  const std::string sides = normalized(csa["Bilateral"].text());
  const XmlElement independent = csa["IndependentAmount"];
  independent.allow({"IndependentAmountHeld", "IndependentAmountType"});
  independent.expect("IndependentAmountType", {"fixed"});
  return {.threshold = sides == "postonly" ? HUGE_VAL : size_or_zero(csa["ThresholdReceive"]),
          .own_threshold = sides == "callonly" ? HUGE_VAL : size_or_zero(csa["ThresholdPay"]),
          .minimum_transfer = size_or_zero(csa["MinimumTransferAmountReceive"]),
          .independent_amount = number_or_zero(independent["IndependentAmountHeld"]),
          .margin_period = period_in_years(csa["MarginPeriodOfRisk"], "2W")};
}

void warn_of_other_terms(const XmlElement& csa, const Collateral& terms, std::string_view id,
                         GroupedWarnings& warnings) {
  if (size_or_zero(csa["MinimumTransferAmountPay"]) != terms.minimum_transfer)
    warnings.add(id,
                 "MinimumTransferAmountReceive is used both ways, though MinimumTransferAmountPay differs");
  if (terms.independent_amount != 0 && (terms.threshold != 0 || terms.own_threshold != 0))
    warnings.add(id, "the independent amount is held whatever the thresholds, which ORE applies to it too");
  const XmlElement frequency = csa["MarginingFrequency"];
  frequency.allow({"CallFrequency", "PostFrequency"});
  if (std::max(period_in_years(frequency["CallFrequency"], "1D"),
               period_in_years(frequency["PostFrequency"], "1D")) > 1.5 / 365)
    warnings.add(id, "MarginingFrequency is ignored; to allow for it, lengthen MarginPeriodOfRisk");
  if (number_or_zero(csa["CollateralCompoundingSpreadReceive"]) != 0 ||
      number_or_zero(csa["CollateralCompoundingSpreadPay"]) != 0)
    warnings.add(id, "the compounding spreads on collateral are ignored");
  if (csa["ApplyInitialMargin"].flag())
    warnings.add(id, "ApplyInitialMargin is ignored, so the exposure is before any dynamic initial margin");
}

void check_csa_currency(const XmlElement& csa, const Collateral& terms, std::string_view currency,
                        std::string_view id, GroupedWarnings& warnings) {
  const std::string_view own = csa["CSACurrency"].text();
  if (own.empty() || currency.empty() || normalized(own) == normalized(currency)) return;
  for (const double amount :
       {terms.threshold, terms.own_threshold.value_or(0), terms.minimum_transfer, terms.independent_amount}) {
    if (amount != 0 && std::isfinite(amount))
      throw Unsupported(fmt::format("an amount in {}, beside a book in {},", excerpt(own), currency));
  }
  warnings.add(id, fmt::format("the collateral is taken to be in {}, with no currency risk", currency),
               excerpt(own));
}

}  // namespace

std::string ore_netting_set_id(const XmlElement& holder) {
  const XmlElement details = holder["NettingSetDetails"];
  if (details.empty()) return std::string(holder["NettingSetId"].text());
  std::string id(details["NettingSetId"].text());
  for (const char* name : {"AgreementType", "CallType", "InitialMarginType", "LegalEntityId"}) {
    if (!details[name].empty()) id += fmt::format("/{}", details[name].text());
  }
  return id;
}

OreNettingFile::OreNettingFile(const std::filesystem::path& file)
    : file_(file, "NettingSetDefinitions", "ORE's netting.xml") {
  for (const pugi::xml_node node : file_.root().children()) {
    const XmlElement element(node);
    const std::string place = file_.place(node.offset_debug());
    require(element.name() == "NettingSet", "{}: NettingSetDefinitions holds only NettingSet elements",
            place);
    sets_.push_back(
        {ore_netting_set_id(element), std::string(element["Counterparty"].text()), place, element});
    require(!sets_.back().id.empty(), "{}: NettingSet has no NettingSetId", place);
  }
}

std::optional<Collateral> read_ore_collateral(const OreNettingFile::Set& set, std::string_view currency,
                                              GroupedWarnings& warnings) try {
  set.element.allow({"NettingSetId", "NettingSetDetails", "Counterparty", "ActiveCSAFlag", "CSADetails"});
  if (const XmlElement active = set.element["ActiveCSAFlag"]; !active.empty() && !active.flag())
    return std::nullopt;
  const XmlElement csa = set.element["CSADetails"];
  require(!csa.empty(), "it has no CSADetails; if it has no collateral, set ActiveCSAFlag to false");
  // Those from Index on bear only on interest on collateral, on initial margin, or on regulatory capital.
  csa.allow({"Bilateral", "CSACurrency", "ThresholdPay", "ThresholdReceive", "MinimumTransferAmountPay",
             "MinimumTransferAmountReceive", "IndependentAmount", "MarginingFrequency", "MarginPeriodOfRisk",
             "CollateralCompoundingSpreadReceive", "CollateralCompoundingSpreadPay", "ApplyInitialMargin",
             "Index", "EligibleCollaterals", "InitialMarginType", "CalculateIMAmount", "CalculateVMAmount",
             "NonExemptIMRegulations"});
  const Collateral terms = terms_of(csa);
  check_csa_currency(csa, terms, currency, set.id, warnings);
  warn_of_other_terms(csa, terms, set.id, warnings);
  return terms;
} catch (const Unsupported& error) {
  refuse("{} is not supported; give the set's collateral in a [[netting_set]] table", error.what());
}

}  // namespace gridstride::io
