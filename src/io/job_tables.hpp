/// The parts of a job file that every model has.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <vector>

#include "gridstride/files.hpp"
#include "io/section.hpp"

namespace gridstride::io {

enum class ModelType { lmm, black_scholes, heston };

/// Also refuses a top-level key that no job has.
ModelType read_model_type(const Section& top);

/// [simulation] may also have the model's `own` keys, which this leaves to the caller.
Simulation read_simulation(const Section& section, std::initializer_list<std::string_view> own,
                           std::vector<std::filesystem::path>& sources);

EquityJob read_equity_job(const std::filesystem::path& file, const Section& top);

}  // namespace gridstride::io
