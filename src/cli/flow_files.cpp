#include "cli/flow_files.hpp"

#include <unistd.h>

#include <algorithm>

#include "cli/output.hpp"
#include "core/require.hpp"
#include "io/pages/picture.hpp"
#include "io/turbulence/flow_names.hpp"

namespace gridstride::cli {

namespace fs = std::filesystem;

FlowFiles::FlowFiles(const CommonFlags& common, const FlowFlags& flags, const io::FlowJob& job)
    : ranks_(*common.ranks),
      warnings_(common.warnings),
      flags_(flags),
      job_(job),
      output_(common.output),
      diagnostics_job_(job),
      identity_(common.leads() ? io::identity_of(job) : ""),
      named_(output_ || flags.checkpoint),
      owns_checkpoint_(named_ || flags.resume || flags.overwrite) {
  checkpoint_ = flags.checkpoint.value_or(
      (output_ ? fs::path(*output_).replace_extension() : fs::path(flags.job).filename()).string() +
      ".checkpoint");
  diagnostics_job_.fields.clear();
  if (output_ && !job.diagnostic_times.empty())
    diagnostics_ = fs::path(*output_).replace_extension(".diagnostics.nc").string();
  if (flags.frames) drawn_.push_back(FlowField::vorticity);
  if (flags.frames && job.problem.scalar) drawn_.push_back(FlowField::scalar);
  if (!ranks_.leads()) return;
  check_files();
  lock_files();
  refuse_old_run();
}

void FlowFiles::check_files() const {
  check_ending("-o", output_, ".nc");
  check_ending("--final", flags_.final, ".npy");
  check_ending("--spectrum", flags_.spectrum, ".png");
  for (const auto& file : {output_, diagnostics_, flags_.final, flags_.spectrum})
    check_output(file, job_.sources);
  if (has_checkpoint()) check_output(checkpoint_.string(), job_.sources);
  check_apart({{"-o", output_},
               {"the diagnostics", diagnostics_},
               {"--checkpoint", checkpoint_.string()},
               {"--final", flags_.final},
               {"--spectrum", flags_.spectrum},
               {"--frames", flags_.frames}});
  if (!flags_.frames) return;
  require(!flags_.frames->empty() && (!fs::exists(*flags_.frames) || fs::is_directory(*flags_.frames)),
          "--frames must name a folder, not '{}'", *flags_.frames);
  const fs::path first = frame(FlowField::vorticity, 0);
  io::check_writable(fs::exists(*flags_.frames) ? first : first.parent_path());
}

void FlowFiles::lock_files() {
  const auto checkpoint = owns_checkpoint_ ? std::optional(checkpoint_.string()) : std::nullopt;
  for (const auto& file : {output_, diagnostics_, checkpoint, flags_.final, flags_.spectrum, flags_.frames}) {
    if (!file || fs::is_other(*file)) continue;
    require(!locks_.emplace_back(*file).held_by_another(), "{}: another run is writing to it", *file);
  }
}

/// Runs of one job may go on side by side, as over several seeds, so a later one takes the next free name.
void FlowFiles::lock_spare_checkpoint() {
  const fs::path usual = checkpoint_;
  for (int number = 2; locks_.emplace_back(checkpoint_).held_by_another() || fs::exists(checkpoint_);
       ++number) {
    locks_.pop_back();
    checkpoint_ = fs::path(usual).replace_extension(fmt::format(".{}.checkpoint", number));
  }
  owns_checkpoint_ = true;
  took_another_name_ = checkpoint_ != usual;
}

void FlowFiles::refuse_old_run() const {
  std::vector<fs::path> run{checkpoint_};
  if (output_) run.emplace_back(*output_);
  if (diagnostics_) run.emplace_back(*diagnostics_);
  if (flags_.frames) run.push_back(frame(FlowField::vorticity, 0));
  for (const fs::path& file : run) {
    require(!fs::is_other(file), "{}: a run needs a plain file, not a pipe or a device", file.string());
    require(flags_.resume || flags_.overwrite || !fs::exists(file),
            "{}: a run is already there; give --resume to go on with it, or --overwrite to replace it",
            file.string());
  }
}

FlowState FlowFiles::resume() {
  io::Checkpoint found;
  if (ranks_.leads()) {
    require(fs::exists(checkpoint_), "{}: there is no checkpoint to resume from", checkpoint_.string());
    found = io::read_checkpoint(checkpoint_, identity_);
  }
  mark_ = ranks_.gathered(found.mark)[0];
  return std::move(found.state);
}

void FlowFiles::begin(Flow& flow, const std::string& machine) {
  const bool saves = named_ && !flags_.resume;
  FlowState first = saves ? flow.state() : FlowState{};
  if (!ranks_.leads()) return;
  const auto layout = [&](const std::optional<std::string>& file, const io::FlowJob& job) {
    const bool fresh = file && (!flags_.resume || !fs::exists(*file));
    return fresh ? io::empty_netcdf(job, identity_, flow.wavenumbers(), machine) : "";
  };
  const std::string empty = layout(output_, job_);
  const std::string empty_diagnostics = layout(diagnostics_, diagnostics_job_);
  if (flags_.overwrite) remove_old_run();
  if (flags_.frames) fs::create_directory(*flags_.frames);
  // The checkpoint comes first, so that whatever a kill leaves can be resumed.
  if (saves) io::write_checkpoint(checkpoint_, identity_, {mark_, std::move(first)});
  if (!output_) return;
  const double reached = open(*output_, job_, empty, netcdf_);
  const double diagnosed =
      diagnostics_ ? open(*diagnostics_, diagnostics_job_, empty_diagnostics, diagnostics_netcdf_) : -1;
  if (std::max(reached, diagnosed) < mark_.time || (reached < 0 && mark_.outputs > 0))
    warnings_.warn(fmt::format("{} lacks some of the output up to time {:g}, where the run resumes",
                               output_.value_or(""), mark_.time));
}

double FlowFiles::open(const std::string& file, const io::FlowJob& job, const std::string& empty,
                       std::optional<io::NetcdfRun>& run) {
  if (!empty.empty()) io::write_whole(file, empty);
  return run.emplace(file, job, identity_, mark_.time).reached();
}

void FlowFiles::remove_old_run() const {
  // Through any link, as writing goes.
  fs::remove(fs::weakly_canonical(checkpoint_));
  if (output_) fs::remove(fs::weakly_canonical(*output_));
  if (diagnostics_) fs::remove(fs::weakly_canonical(*diagnostics_));
  for (std::int64_t number = 0; flags_.frames && fs::remove(frame(FlowField::vorticity, number)); ++number)
    fs::remove(frame(FlowField::scalar, number));
}

fs::path FlowFiles::frame(FlowField field, std::int64_t number) const {
  return fs::path(flags_.frames.value_or("")) / fmt::format("{}_{:05}.png", io::name_of(field), number);
}

void FlowFiles::draw(const io::Snapshot& snapshot, std::int64_t number) const {
  const auto [ny, nx] = job_.output_points;
  const std::vector spacing{job_.problem.size[0] / static_cast<double>(ny),
                            job_.problem.size[1] / static_cast<double>(nx)};
  for (const FlowField field : drawn_) {
    const ConstView first_plane = snapshot.fields.at(field).part(0, ny * nx).reshaped({ny, nx});
    io::write_whole(frame(field, number),
                    io::field_plot(first_plane, spacing,
                                   {std::string(io::name_of(field)),
                                    fmt::format("t = {:g}", snapshot.members[0].time), true}));
  }
}

io::HostArray FlowFiles::read(Flow& flow, FlowField field) const {
  io::HostArray values = ranks_.leads() ? io::HostArray(job_.element(), job_.shape()) : io::HostArray();
  flow.read(field, values);
  return values;
}

void FlowFiles::output(Flow& flow) {
  mark_.time = flow.time();
  const bool has_fields = std::ranges::binary_search(job_.times, mark_.time);
  const bool has_diagnostics = std::ranges::binary_search(job_.diagnostic_times, mark_.time);
  const std::int64_t number = has_fields ? mark_.outputs++ : -1;
  if (!output_ && (drawn_.empty() || !has_fields)) return;
  io::Snapshot snapshot{flow.diagnostics(), {}};
  std::vector<FlowField> fields = drawn_;
  if (output_) fields.insert(fields.end(), job_.fields.begin(), job_.fields.end());
  for (const FlowField field : fields) {
    if (!has_fields || snapshot.fields.contains(field)) continue;
    io::HostArray& values = snapshot.fields[field];
    if (ranks_.leads()) values = {job_.output_element, job_.shape(job_.output_points)};
    flow.read(field, values, job_.output_points);
  }
  queue([=, this, snapshot = std::move(snapshot)] {
    if (diagnostics_netcdf_ && has_diagnostics) diagnostics_netcdf_->append(snapshot);
    if (netcdf_ && has_fields) netcdf_->append(snapshot);
    if (has_fields) draw(snapshot, number);
  });
}

void FlowFiles::checkpoint(Flow& flow) {
  write({mark_, flow.state()});
}

void FlowFiles::write(io::Checkpoint checkpoint) {
  if (ranks_.leads() && !owns_checkpoint_) lock_spare_checkpoint();
  queue([this, saved = std::move(checkpoint)] {
    if (netcdf_) netcdf_->flush();
    if (diagnostics_netcdf_) diagnostics_netcdf_->flush();
    io::write_checkpoint(checkpoint_, identity_, saved);
  });
  on_trial_.reset();
  since_checkpoint_ = {};
}

void FlowFiles::tend(Flow& flow) {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) wait();
  // A run that asked for no file is not to fail for want of a place to put one.
  const bool due =
      since_checkpoint_.seconds() >= job_.checkpoint_seconds && (named_ || access(".", W_OK) == 0);
  if (!ranks_.any(ranks_.leads() && due)) return;
  const FlowDiagnostics now = ensemble_mean(flow.diagnostics());
  if (!now.may_be_unstable() && !on_trial_) {
    checkpoint(flow);
  } else if (!on_trial_) {
    on_trial_ = {mark_, flow.state()};
    trial_ends_ = now.steps + 200;
  } else if (now.steps >= trial_ends_) {
    write(std::move(*on_trial_));
  }
}

void FlowFiles::queue(std::function<void()> write) {
  if (!ranks_.leads()) return;
  wait();
  writing_ = std::async(std::launch::async, std::move(write));
}

void FlowFiles::wait() {
  if (writing_.valid()) writing_.get();
}

}  // namespace gridstride::cli
