/// ORE's files of XML: their elements, and the legs of a portfolio.
#pragma once

#include <filesystem>
#include <pugixml.hpp>
#include <stdexcept>

#include "finance/market/schedule.hpp"
#include "gridstride/rates.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {

/// A trade is valid for ORE, but has something that gridstride does not price.
class Unsupported : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file of XML that knows the line of each element.
class XmlFile {
 public:
  /// Refuses a file that is not one element named `root_name`, as not being `meaning`.
  XmlFile(const std::filesystem::path& file, std::string_view root_name, std::string_view meaning);

  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  /// Returns "file:line" for a position in the text.
  [[nodiscard]] std::string place(std::ptrdiff_t offset) const;

 private:
  std::string file_;
  std::string text_;
  std::vector<std::uint32_t> line_ends_;
  pugi::xml_document document_;
};

/// An element that is absent reads as an empty one, as in ORE.
class XmlElement {
 public:
  explicit XmlElement(pugi::xml_node node) : node_(node) {}

  [[nodiscard]] XmlElement operator[](const char* name) const { return XmlElement(node_.child(name)); }
  [[nodiscard]] std::vector<XmlElement> all(const char* name) const;
  [[nodiscard]] std::string_view name() const { return node_.name(); }
  [[nodiscard]] std::string_view text() const { return trim(node_.text().get()); }
  [[nodiscard]] std::string_view attribute(const char* name) const {
    return trim(node_.attribute(name).value());
  }
  /// Whether there is no text in it, or in anything that it holds.
  [[nodiscard]] bool empty() const;

  /// Throws Unsupported if it holds anything but these, and InputError if it holds one of them twice that is
  /// not `repeated`.
  void allow(std::initializer_list<std::string_view> names,
             std::initializer_list<std::string_view> repeated = {}) const;
  /// Throws Unsupported, naming the element and its text.
  [[noreturn]] void reject() const;
  /// Rejects the child unless it is empty or has one of these texts, in any letter case.
  void expect(const char* child, std::initializer_list<std::string_view> texts) const;
  /// Throws InputError if the child is empty.
  [[nodiscard]] XmlElement need(const char* child) const;

  [[nodiscard]] double number() const;
  [[nodiscard]] Date date() const;
  [[nodiscard]] bool flag() const { return !text().empty() && parse_flag(name(), text()); }
  /// Reads a count of days such as "2" or "2D", which is 0 if it is empty.
  [[nodiscard]] int days() const;
  [[nodiscard]] finance::Roll roll(finance::Roll otherwise) const;
  /// With no text, every day is a business day.
  [[nodiscard]] finance::BusinessDays calendar() const;
  /// Rejects an index that is not known, or not in the currency.
  [[nodiscard]] Index index(std::string_view currency) const;

 private:
  pugi::xml_node node_;
};

/// Returns the dates of a ScheduleData, and sets `days` to its calendar.
std::vector<Date> read_ore_schedule(const XmlElement& data, finance::BusinessDays& days);
/// Returns a number for each period between `dates`, or one for all. Each of `values` holds from its
/// startDate on. If they have none, each is for one period, and the last for the rest.
std::vector<double> read_stepped(const std::vector<XmlElement>& values, const std::vector<Date>& dates);
/// Reads a LegData, which must be in `currency`. That of a cap has no side.
Leg read_ore_leg(const XmlElement& data, std::string_view currency, bool has_side);

}  // namespace gridstride::io
