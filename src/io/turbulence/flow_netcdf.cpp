#include "io/turbulence/flow_netcdf.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/require.hpp"
#include "io/arrays/netcdf_library.hpp"
#include "io/turbulence/flow_checkpoint.hpp"
#include "io/turbulence/flow_names.hpp"
#include "io/turbulence/flow_series.hpp"

namespace gridstride::io {
namespace {

/// The NetCDF library buffers two pages of this size. The records start further than that from the header, so
/// that the record count is never written along with them.
constexpr std::size_t page_bytes = 16 << 10;

int put_text(int id, int variable, const char* name, std::string_view text) {
  return GS_NETCDF(nc_put_att_text)(id, variable, name, text.size(), text.data());
}

/// Returns a global text attribute, or an empty string if the file lacks it.
std::string get_text(int id, const char* name) {
  std::size_t length = 0;
  GS_NETCDF(nc_inq_attlen)(id, NC_GLOBAL, name, &length);
  std::string text(length, '\0');
  return GS_NETCDF(nc_get_att_text)(id, NC_GLOBAL, name, text.data()) == NC_NOERR ? text : "";
}

/// Names the fields, and their grid and type where those are not the run's own.
std::string field_names(const FlowJob& job) {
  std::vector<std::string_view> names;
  for (const std::string_view name : names_of<FlowField>) {
    if (std::ranges::count(job.fields, choose<FlowField>("field", name)) > 0) names.push_back(name);
  }
  std::string text = fmt::to_string(fmt::join(names, " "));
  if (names.empty()) return text;
  if (job.output_points != job.problem.points)
    text += fmt::format(" on {} points", fmt::join(job.output_points, " by "));
  if (job.output_element != job.element()) text += fmt::format(" in {}", name(job.output_element));
  return text;
}

std::vector<double> evenly(double first, double step, std::int64_t count) {
  std::vector<double> values(count);
  for (std::int64_t k = 0; k < count; ++k) values[k] = first + (static_cast<double>(k) * step);
  return values;
}

/// Lays a file out in memory.
class Layout {
 public:
  explicit Layout(bool large) {
    check(GS_NETCDF(nc_create_mem)("run", large ? NC_64BIT_DATA : NC_64BIT_OFFSET, 0, &id_));
  }

  void attribute(const char* name, std::string_view text, int variable = NC_GLOBAL) const {
    check(put_text(id_, variable, name, text));
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): only a coordinate is filled here
  int variable(const std::string& name, nc_type type, const std::vector<int>& axes,
               std::string_view meaning) const {
    int variable = 0;
    check(GS_NETCDF(nc_def_var)(id_, name.c_str(), type, static_cast<int>(axes.size()), axes.data(),
                                &variable));
    attribute("long_name", meaning, variable);
    return variable;
  }

  /// Defines a dimension and its coordinate variable. Without values, it is the unlimited dimension.
  int axis(const char* name, std::string_view meaning, const std::vector<double>& values,
           nc_type type = NC_DOUBLE) {
    int axis = 0;
    check(GS_NETCDF(nc_def_dim)(id_, name, values.size(), &axis));
    if (const int coordinate = variable(name, type, {axis}, meaning); !values.empty())
      coordinates_[coordinate] = values;
    return axis;
  }

  [[nodiscard]] std::string bytes(std::size_t spare) const {
    check(GS_NETCDF(nc__enddef)(id_, spare, 4, 0, 4));
    for (const auto& [coordinate, values] : coordinates_)
      check(GS_NETCDF(nc_put_var_double)(id_, coordinate, values.data()));
    NC_memio file{};
    check(GS_NETCDF(nc_close_memio)(id_, &file));
    const std::unique_ptr<char, decltype(&std::free)> memory(static_cast<char*>(file.memory), std::free);
    return {memory.get(), file.size};
  }

 private:
  static void check(int status) {
    if (status != NC_NOERR)
      throw RunError(fmt::format("cannot lay out the NetCDF file: {}", GS_NETCDF(nc_strerror)(status)));
  }

  int id_ = 0;
  std::map<int, std::vector<double>> coordinates_;
};

}  // namespace

std::string empty_netcdf(const FlowJob& job, const std::string& identity,
                         const std::vector<double>& wavenumbers, const std::string& machine) {
  const FlowProblem& problem = job.problem;
  // The 64-bit offset format, which more readers know, holds under 4 GiB of a variable in each record.
  Layout layout(count_of(job.shape(job.output_points)) * size_of(job.output_element) >=
                (std::size_t{1} << 32U) - 4);
  std::vector leading{layout.axis("time", "time", {})};
  if (problem.members > 1)
    leading.push_back(layout.axis("member", "member of the ensemble",
                                  evenly(static_cast<double>(problem.first_member), 1, problem.members),
                                  NC_INT));
  const auto grid_axis = [&](const char* name, int k) {
    return layout.axis(
        name, name,
        evenly(0, problem.size[k] / static_cast<double>(job.output_points[k]), job.output_points[k]));
  };
  std::vector field_axes = leading;
  if (problem.layers) field_axes.push_back(layout.axis("layer", "layer, from the top", {1, 2}, NC_INT));
  field_axes.insert(field_axes.end(), {grid_axis("y", 0), grid_axis("x", 1)});
  const int shell = layout.axis("wavenumber", "middle of a shell of |k|", wavenumbers);
  std::vector spectrum_axes = leading;
  spectrum_axes.push_back(shell);
  for (const FlowSeries& series : series_of(problem))
    layout.variable(series.name, NC_DOUBLE, series.by_shell ? spectrum_axes : leading, series.meaning);
  for (const FlowField field : job.fields)
    layout.variable(std::string(name_of(field)), job.output_element == Element::f32 ? NC_FLOAT : NC_DOUBLE,
                    field_axes, field_meanings[static_cast<int>(field)]);
  layout.attribute("source", fmt::format("gridstride {} on {}", version(), machine));
  layout.attribute("job", job.text);
  layout.attribute("run", identity);
  layout.attribute("fields", field_names(job));
  return layout.bytes((2 * page_bytes) + (2 * job.text.size()));  // leaves room for a resumed job's text
}

NetcdfRun::NetcdfRun(const std::filesystem::path& file, const FlowJob& job, const std::string& identity,
                     double time)
    : file_(file), job_(job), stream_(std::fopen(file.c_str(), "r+b")) {
  require(stream_ != nullptr, "{}: cannot open it to write", file.string());
  const std::vector<double> times = located(file.string(), [&] { return check_same_run(identity); });
  records_ = std::ranges::upper_bound(times, time) - times.begin();
  if (records_ > 0) reached_ = times[records_ - 1];
  set_record_count();
  std::size_t page = page_bytes;
  int before = 0;
  check(GS_NETCDF(nc__open)(std::filesystem::canonical(file).c_str(), NC_WRITE, &page, &id_));
  check(GS_NETCDF(nc_set_fill)(id_, NC_NOFILL, &before));
  const std::string first = get_text(id_, "job");
  if (const std::string last = get_text(id_, "resumed_job"); job.text != (last.empty() ? first : last)) {
    // The text is cut to fit the header, or the library would move every record, which a kill could corrupt.
    check(GS_NETCDF(nc_redef)(id_));
    check(put_text(id_, NC_GLOBAL, "resumed_job",
                   std::string_view(job.text).substr(0, page_bytes + (2 * first.size()))));
    check(GS_NETCDF(nc_enddef)(id_));
  }
}

NetcdfRun::~NetcdfRun() {
  if (whole_) GS_NETCDF(nc_close)(id_);  // closing would count a broken record
}

std::vector<double> NetcdfRun::check_same_run(const std::string& identity) const {
  int id = 0;
  // The path is made canonical, so that the library never takes it for a URL.
  require(GS_NETCDF(nc_open)(std::filesystem::canonical(file_).c_str(), NC_NOWRITE, &id) == NC_NOERR,
          "this is not a NetCDF file");
  const std::string run = get_text(id, "run");
  const std::string fields = get_text(id, "fields");
  int format = 0;
  int time = -1;
  std::size_t found = 0;
  GS_NETCDF(nc_inq_format)(id, &format);
  GS_NETCDF(nc_inq_unlimdim)(id, &time);
  GS_NETCDF(nc_inq_dimlen)(id, time, &found);
  std::vector<double> times(run.empty() ? 0 : found);
  if (int variable = 0; !times.empty() && GS_NETCDF(nc_inq_varid)(id, "time", &variable) == NC_NOERR)
    GS_NETCDF(nc_get_var_double)(id, variable, times.data());
  GS_NETCDF(nc_close)(id);
  require_same_run(run, identity);
  require(format == NC_FORMAT_64BIT_OFFSET || format == NC_FORMAT_64BIT_DATA,
          "it has been rewritten in another NetCDF format");
  require(fields == field_names(job_), "it holds the fields '{}', and the job now has '{}'", excerpt(fields),
          field_names(job_));
  return times;
}

/// Drops later records by overwriting the record count, since the library cannot. The count is big-endian,
/// and follows the four bytes of the magic number.
void NetcdfRun::set_record_count() {
  std::array<unsigned char, 12> start{};
  const int descriptor = fileno(stream_.get());
  if (pread(descriptor, start.data(), 4, 0) != 4) check(EIO);
  const int width = start[3] == 5 ? 8 : 4;
  for (int k = 0; k < width; ++k)
    start[3 + width - k] = static_cast<unsigned char>(static_cast<std::uint64_t>(records_) >> (8U * k));
  if (pwrite(descriptor, start.data(), 4 + width, 0) < 0) check(errno);
}

void NetcdfRun::append(const Snapshot& snapshot) {
  whole_ = false;
  put("time", {}, &snapshot.members[0].time);
  for (const FlowSeries& series : series_of(job_.problem)) {
    std::vector<double> values;
    for (const FlowDiagnostics& member : snapshot.members)
      std::ranges::copy(series.of(member), std::back_inserter(values));
    Shape count;
    if (job_.problem.members > 1) count.push_back(job_.problem.members);
    if (series.by_shell) count.push_back(std::ssize(values) / job_.problem.members);
    put(series.name, count, values.data());
  }
  for (const FlowField field : job_.fields)
    put(std::string(name_of(field)), job_.shape(job_.output_points), snapshot.fields.at(field).data);
  check(GS_NETCDF(nc_sync)(id_));
  ++records_;
  whole_ = true;
}

void NetcdfRun::put(const std::string& variable, Shape count, const void* values) const {
  count.insert(count.begin(), 1);
  std::vector<std::size_t> start(count.size());
  start[0] = records_;
  int id = 0;
  check(GS_NETCDF(nc_inq_varid)(id_, variable.c_str(), &id));
  check(GS_NETCDF(nc_put_vara)(id_, id, start.data(),
                               std::vector<std::size_t>(count.begin(), count.end()).data(), values));
}

void NetcdfRun::flush() const {
  if (fsync(fileno(stream_.get())) != 0) check(errno);
}

/// Throws unless `status` is success. It may be a NetCDF status or an errno value.
void NetcdfRun::check(int status) const {
  if (status != NC_NOERR)
    throw RunError(fmt::format("{}: cannot write it: {}", file_.string(), GS_NETCDF(nc_strerror)(status)));
}

}  // namespace gridstride::io
