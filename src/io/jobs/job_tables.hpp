/// The parts of a job file that every model has.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <vector>

#include "gridstride/files.hpp"
#include "io/jobs/readers.hpp"
#include "io/jobs/toml_table.hpp"

namespace gridstride::io {

enum class JobKind { rates, equity };

/// These are in the order of EquityModelKind.
inline constexpr auto equity_model_types =
    std::to_array<std::string_view>({"black-scholes", "heston", "local-volatility"});

/// The keys of a [curve] that is read from a file.
inline constexpr auto curve_file_keys = std::to_array<std::string_view>(
    {"file", "date", "index", "fixings", "futures_volatility", "compounding"});

/// Also refuses a top-level key that no job has.
JobKind read_job_kind(const TomlTable& top);
void require_rates_job(const TomlTable& top);

/// [simulation] may also have the model's `own` keys, which this leaves to the caller.
Simulation read_simulation(const TomlTable& section, std::initializer_list<std::string_view> own,
                           std::vector<std::filesystem::path>& sources);

/// The file, with what the job's table [layout.`name`] says of it.
std::optional<Source> laid_out(std::optional<Source> file, const TomlTable& top, std::string_view name);

/// The file that [curve] names, and what that table asks of it.
std::pair<Source, CurveRequest> read_curve_keys(const TomlTable& top);

/// Adds a file that the table names to the sources, though it is not read, so that no output takes its place.
void note_unread_file(const TomlTable& table, std::string_view key,
                      std::vector<std::filesystem::path>& sources);
/// This does the same for the job's book, and for the scripts of its [[trade]] tables.
void note_unread_book(const TomlTable& top, std::vector<std::filesystem::path>& sources);
/// This does the same for the files that only `exposure` reads.
void note_exposure_files(const TomlTable& top, std::vector<std::filesystem::path>& sources);

AnyJob job_from(const JobSource& source, const TomlTable& top);
EquityJob read_equity_job(const JobSource& source, const TomlTable& top);

}  // namespace gridstride::io
