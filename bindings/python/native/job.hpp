#pragma once

#include "io/files/source.hpp"
#include "io/jobs/readers.hpp"
#include "session.hpp"

namespace gridstride::python {

using Path = std::filesystem::path;

/// A job's file, the changes to it, and the tables and arrays that stand for files in it.
struct Job {
  Job(std::optional<Path> file, const std::string& changes, const std::map<std::string, std::string>& texts,
      const nb::dict& arrays)
      : source(std::move(file)) {
    source.changes = {changes};
    for (const auto& [name, text] : texts) attach(name).text = text;
    for (const auto& [name, array] : arrays)
      attach(nb::cast<std::string>(name)).array = held.emplace_back(array, false).view;
  }
  io::Source& attach(const std::string& name) { return source.attached[name] = Path(name); }

  io::JobSource source;
  std::vector<Imported> held;
  /// The job, if it has been read in order to choose its device.
  std::optional<io::AnyJob> read;
};

void define_curve(nb::module_& module);
void define_formulas(nb::module_& module);
void define_flow(nb::module_& module);

}  // namespace gridstride::python
