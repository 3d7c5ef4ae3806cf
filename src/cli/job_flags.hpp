/// The flags that `price`, `exposure` and `calibrate` share.
#pragma once

#include "cli/command_set.hpp"
#include "gridstride/simulation.hpp"
#include "io/files/source.hpp"

namespace gridstride::cli {

struct JobFlags {
  std::string job;
  std::optional<std::string> paths;
  std::optional<std::string> seed;
  std::optional<std::string> scheme;
  std::optional<std::string> sampler;
};

void add_job_flags(CommandSet& commands, CLI::App& command, JobFlags& flags, const std::string& paths_help,
                   const std::string& sampler_help);

io::JobSource source_of(const CommonFlags& common, const JobFlags& flags);

/// Flags override the job.
void apply_job_flags(const CommonFlags& common, const JobFlags& flags, Simulation& simulation);

}  // namespace gridstride::cli
