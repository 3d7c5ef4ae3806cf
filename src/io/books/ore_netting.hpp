/// ORE's netting.xml, which defines netting sets and their collateral agreements.
#pragma once

#include "core/grouped_warnings.hpp"
#include "gridstride/exposure.hpp"
#include "io/books/ore_xml.hpp"

namespace gridstride::io {

/// Returns the name of the netting set that an Envelope or a NettingSet gives, which may be empty. If it has
/// NettingSetDetails, those that follow the id are part of the name, with slashes between.
std::string ore_netting_set_id(const XmlElement& holder);

class OreNettingFile {
 public:
  struct Set {
    std::string id;
    std::string counterparty;
    std::string place;
    XmlElement element;
  };

  explicit OreNettingFile(const std::filesystem::path& file);

  [[nodiscard]] const std::vector<Set>& sets() const { return sets_; }

 private:
  XmlFile file_;
  std::vector<Set> sets_;
};

/// Returns nothing if the set has no active agreement. It warns of the terms that are simplified, and refuses
/// those that cannot be. `currency` is the book's, or is empty if that is not known.
std::optional<Collateral> read_ore_collateral(const OreNettingFile::Set& set, std::string_view currency,
                                              GroupedWarnings& warnings);

}  // namespace gridstride::io
