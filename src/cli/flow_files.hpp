#pragma once

#include <future>
#include <list>

#include "cli/common_flags.hpp"
#include "io/files/temporary_file.hpp"
#include "io/turbulence/flow_checkpoint.hpp"
#include "io/turbulence/flow_netcdf.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {

struct FlowFlags {
  std::string job;
  std::optional<std::string> end;
  std::optional<std::string> seed;
  std::optional<std::string> members;
  std::optional<std::string> final;
  std::optional<std::string> frames;
  std::optional<std::string> spectrum;
  std::optional<std::string> checkpoint;
  bool resume = false;
  bool overwrite = false;
};

/// The files that a run writes as it goes. One thread writes them in order, while the run goes on.
/// Every rank makes each call, and rank 0 alone touches the files.
class FlowFiles {
 public:
  /// Checks every output and keeps other runs from it, but changes none.
  FlowFiles(const CommonFlags& common, const FlowFlags& flags, const io::FlowJob& job);

  /// Reads the checkpoint.
  FlowState resume();
  /// Makes the files, or opens them again.
  void begin(Flow& flow, const std::string& machine);

  /// The last output time.
  [[nodiscard]] double time() const { return mark_.time; }
  [[nodiscard]] const std::filesystem::path& checkpoint_file() const { return checkpoint_; }
  /// Whether another run had the default checkpoint when this one needed it.
  [[nodiscard]] bool took_another_name() const { return took_another_name_; }
  /// A short run that names no file leaves none.
  [[nodiscard]] bool keeps_checkpoint() const { return ranks_.any(ranks_.leads() && has_checkpoint()); }

  /// Returns a field in full. It is empty but on rank 0.
  [[nodiscard]] io::HostArray read(Flow& flow, FlowField field) const;
  void output(Flow& flow);
  void checkpoint(Flow& flow);
  /// Writes a checkpoint if one is due, and throws the failure of a write that has ended.
  void tend(Flow& flow);
  void wait();

 private:
  /// Opens a NetCDF file, after making it from `empty` unless that is empty. Returns its last time.
  double open(const std::string& file, const io::FlowJob& job, const std::string& empty,
              std::optional<io::NetcdfRun>& run);
  void check_files() const;
  void lock_files();
  void refuse_old_run() const;
  void lock_spare_checkpoint();
  [[nodiscard]] bool has_checkpoint() const {
    return named_ || (owns_checkpoint_ && std::filesystem::exists(checkpoint_));
  }
  [[nodiscard]] std::filesystem::path frame(FlowField field, std::int64_t number) const;
  void draw(const io::Snapshot& snapshot, std::int64_t number) const;
  void remove_old_run() const;
  void write(io::Checkpoint checkpoint);
  void queue(std::function<void()> write);

  runtime::Ranks& ranks_;
  WarningLog& warnings_;
  const FlowFlags& flags_;
  const io::FlowJob& job_;
  std::optional<std::string> output_;
  /// Diagnostics with a cadence of their own go to a second file, as if of a job with no fields.
  std::optional<std::string> diagnostics_;
  io::FlowJob diagnostics_job_;
  std::string identity_;
  bool named_;
  std::filesystem::path checkpoint_;
  /// A new run that names no checkpoint takes one only when it first has one to write.
  bool owns_checkpoint_;
  bool took_another_name_ = false;
  std::list<io::FileLock> locks_;
  std::vector<FlowField> drawn_;
  io::OutputMark mark_;
  runtime::Stopwatch since_checkpoint_;
  /// A checkpoint taken past the limit of stability may be spoilt already, so it waits until the run has
  /// outlived it.
  std::optional<io::Checkpoint> on_trial_;
  std::int64_t trial_ends_ = 0;
  std::optional<io::NetcdfRun> netcdf_;
  std::optional<io::NetcdfRun> diagnostics_netcdf_;
  /// Last, so that it ends before what it uses.
  std::future<void> writing_;
};

}  // namespace gridstride::cli
