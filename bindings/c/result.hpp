#pragma once

#include "handles.hpp"
#include "io/jobs/job_runs.hpp"
#include "io/text/json.hpp"
#include "io/text/strings.hpp"

struct gridstride_result {
  explicit gridstride_result(const gridstride::io::Reported& run, std::string model = {})
      : json(run.report(gridstride::io::Format::json)),
        table(run.report(gridstride::io::Format::table)),
        parsed(gridstride::io::Json::parse(json)),
        model(std::move(model)),
        make_page(run.page) {
    for (const std::string& warning : run.warnings) warnings += gridstride::io::printable(warning) + '\n';
  }

  [[nodiscard]] const gridstride::io::Json& at(const char* path) const try {
    return parsed.at(
        gridstride::io::Json::json_pointer(fmt::format("/{}", &gridstride::c::given(path, "the path"))));
  } catch (const gridstride::io::Json::exception& error) {
    gridstride::refuse("the result has no '{}': {}", path, gridstride::io::reason_of(error));
  }

  std::string json;
  std::string table;
  std::string warnings;
  gridstride::io::Json parsed;
  std::string model;
  /// The page is made when it is first asked for.
  std::function<std::string()> make_page;
  std::string page;
};
