/// A run's output, in NetCDF's classic format. That only ever appends, and counts a record once all of it is
/// written, so the file opens however the writer ends. One of HDF5 would not.
#pragma once

#include <map>

#include "io/file.hpp"
#include "io/flow_job.hpp"

namespace gridstride::io {

/// A run at one output time.
struct Snapshot {
  std::vector<FlowDiagnostics> members;
  std::map<FlowField, HostArray> fields;
};

/// The bytes of a file with no records yet.
std::string empty_netcdf(const FlowJob& job, const std::string& identity,
                         const std::vector<double>& wavenumbers, const std::string& machine);

class NetcdfRun {
 public:
  /// Opens a file of this job's run, and drops its records after `time`. `job` must outlive it.
  NetcdfRun(const std::filesystem::path& file, const FlowJob& job, const std::string& identity, double time);
  ~NetcdfRun();
  NetcdfRun(const NetcdfRun&) = delete;
  NetcdfRun& operator=(const NetcdfRun&) = delete;

  /// That of the last record that it was opened with, or -1.
  [[nodiscard]] double reached() const { return reached_; }

  void append(const Snapshot& snapshot);
  /// To the disk, before a checkpoint relies on it.
  void flush() const;

 private:
  /// Returns its times.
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
