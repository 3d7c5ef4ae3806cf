/// A run's output, in NetCDF's classic format. That format only appends, and counts a record once all of it
/// is written, so the file stays readable however the writer ends. An HDF5-based file would not.
#pragma once

#include <map>

#include "io/files/file.hpp"
#include "io/turbulence/flow_job.hpp"

namespace gridstride::io {

/// A run at one output time.
struct Snapshot {
  std::vector<FlowDiagnostics> members;
  std::map<FlowField, HostArray> fields;
};

/// Returns the bytes of a file that has no records yet.
std::string empty_netcdf(const FlowJob& job, const std::string& identity,
                         const std::vector<double>& wavenumbers, const std::string& machine);

class NetcdfRun {
 public:
  /// Opens a file of this job's run, and drops its records after `time`. `job` must outlive it.
  NetcdfRun(const std::filesystem::path& file, const FlowJob& job, const std::string& identity, double time);
  ~NetcdfRun();
  NetcdfRun(const NetcdfRun&) = delete;
  NetcdfRun& operator=(const NetcdfRun&) = delete;

  /// Returns the time of the last record that was kept on opening, or -1 if there was none.
  [[nodiscard]] double reached() const { return reached_; }

  void append(const Snapshot& snapshot);
  /// Forces the file to disk. Call it before writing a checkpoint that relies on it.
  void flush() const;

 private:
  /// Refuses a file of another run, and returns the times of its records.
  [[nodiscard]] std::vector<double> check_same_run(const std::string& identity) const;
  void set_record_count();
  void put(const std::string& variable, Shape count, const void* values) const;
  void check(int status) const;

  std::filesystem::path file_;
  const FlowJob& job_;
  std::unique_ptr<std::FILE, CloseFile> stream_;
  std::int64_t records_ = 0;
  double reached_ = -1;
  int id_ = -1;
  bool whole_ = true;
};

}  // namespace gridstride::io
