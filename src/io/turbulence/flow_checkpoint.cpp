#include "io/turbulence/flow_checkpoint.hpp"

#include <zlib.h>

#include <cstring>

#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/text/json.hpp"

namespace gridstride::io {
namespace {

constexpr std::string_view checkpoint_start = "gridstride flow checkpoint ";
constexpr std::string_view checkpoint_version = "1";

template <class Range>
std::string_view bytes_of(const Range& range) {
  return {reinterpret_cast<const char*>(std::data(range)), std::size(range) * sizeof(*std::data(range))};
}

std::uint32_t checksum(Pieces pieces) {
  uLong sum = 0;
  for (const std::string_view piece : pieces)
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  return sum;
}

Json checksum_of(const ConstView& field) {
  return field.size() > 0 ? Json(checksum({{field.as<char>(), field.bytes()}})) : Json();
}

/// Reads one line, including its newline.
std::string read_line(InputFile& file) {
  std::string line;
  while (line.size() < 65'536 && !line.ends_with('\n')) {
    const std::string_view next = file.read(1);
    if (next.empty()) break;
    line += next;
  }
  return line;
}

template <class T>
void read_numbers(InputFile& file, std::size_t count, std::vector<T>& list) {
  require(count <= file.left().value_or(0) / sizeof(T), "it is cut short");
  list.resize(count);
  for (std::size_t done = 0; done < count * sizeof(T);) {
    const std::string_view piece = file.read(std::min<std::size_t>((count * sizeof(T)) - done, 1U << 20U));
    require(!piece.empty(), "it is cut short");
    std::memcpy(reinterpret_cast<char*>(list.data()) + done, piece.data(), piece.size());
    done += piece.size();
  }
}

Checkpoint parse_checkpoint(InputFile& file, const std::string& identity) {
  const std::string first = read_line(file);
  require(first.starts_with(checkpoint_start), "this is not a checkpoint of gridstride flow");
  const std::string_view version = trim(std::string_view(first).substr(checkpoint_start.size()));
  require(version == checkpoint_version,
          "its format version is {}, and this gridstride reads version {}; upgrade gridstride",
          excerpt(version), checkpoint_version);
  const std::string run = read_line(file);
  const std::string second = read_line(file);
  const Json header = Json::parse(second);
  Checkpoint checkpoint{{header.at("output_time"), header.at("outputs")}, {}};
  auto& [modes, ledgers] = checkpoint.state;
  std::vector<std::uint32_t> sum;
  read_numbers(file, header.at("ledger_numbers"), ledgers);
  read_numbers(file, header.at("mode_bytes"), modes);
  read_numbers(file, 1, sum);
  require(sum[0] == checksum({run, second, bytes_of(ledgers), bytes_of(modes)}),
          "it is damaged: its checksum is wrong");
  require_same_run(run, identity);
  return checkpoint;
}

}  // namespace

std::string identity_of(const FlowJob& job) {
  const FlowProblem& problem = job.problem;
  const FlowStart& start = job.start;
  Json json{{"precision", name_of(problem.precision)},
            {"points", problem.points},
            {"size", problem.size},
            {"members", problem.members},
            {"first_member", problem.first_member},
            {"seed", problem.seed},
            {"viscosity", problem.viscosity},
            {"hyperviscosity", problem.hyperviscosity},
            {"hyperviscosity_order", problem.hyperviscosity_order},
            {"drag", problem.drag},
            {"beta", problem.beta},
            {"initial.file", checksum_of(start.vorticity)},
            {"forcing.file", checksum_of(problem.forcing.field)},
            {"scalar.file", checksum_of(start.scalar)}};
  if (start.u.size() > 0) json["initial.u and v"] = {checksum_of(start.u), checksum_of(start.v)};
  if (problem.topography.size() > 0) json["topography"] = checksum_of(problem.topography);
  if (problem.deformation_radius) json["deformation_radius"] = *problem.deformation_radius;
  if (const auto& layers = problem.layers) json["layers"] = {layers->depth_ratio, layers->shear};
  if (!start.vortices.empty()) json["initial.vortices"] = checksum({bytes_of(start.vortices)});
  if (const auto& cells = start.taylor_green) json["initial.taylor_green"] = {cells->speed, cells->mode};
  if (const auto& random = start.random) json["initial.random"] = {random->peak, random->energy};
  if (const auto& shear = problem.forcing.kolmogorov)
    json["forcing.kolmogorov"] = {shear->amplitude, shear->mode};
  if (const auto& ring = problem.forcing.ring)
    json["forcing.ring"] = {ring->wavenumber, ring->width.value_or(0), ring->power};
  if (const auto& own = problem.scalar)
    json["scalar"] = {own->diffusivity, own->hyperdiffusivity, own->gradient_x, own->gradient_y};
  return json.dump();
}

void require_same_run(const std::string& stored, const std::string& identity) {
  const Json before = Json::parse(stored, nullptr, false);
  const Json now = Json::parse(identity);
  require(before.is_object(), "it is not of a run of gridstride flow");
  for (const Json* side : {&before, &now}) {
    for (const auto& [key, ignored] : side->items()) {
      const auto shown = [&, name = key](const Json& run) {
        return run.value(name, Json()).is_null() ? "none" : excerpt(run[name].dump());
      };
      require(before.value(key, Json()) == now.value(key, Json()),
              "it is of another run: {} was {} and is now {}; only [time] and [output] may change",
              excerpt(key), shown(before), shown(now));
    }
  }
}

void write_checkpoint(const std::filesystem::path& file, const std::string& identity,
                      const Checkpoint& checkpoint) {
  const auto& [mark, state] = checkpoint;
  const Json header{{"gridstride", version()},
                    {"output_time", mark.time},
                    {"outputs", mark.outputs},
                    {"ledger_numbers", state.ledgers.size()},
                    {"mode_bytes", state.modes.size()}};
  const std::string lines = identity + "\n" + header.dump() + "\n";
  const std::array sum{checksum({lines, bytes_of(state.ledgers), bytes_of(state.modes)})};
  write_whole(file, {checkpoint_start, checkpoint_version, "\n", lines, bytes_of(state.ledgers),
                     bytes_of(state.modes), bytes_of(sum)});
}

Checkpoint read_checkpoint(const std::filesystem::path& file, const std::string& identity) {
  return located(file.string(), [&] {
    InputFile input(file);
    try {
      return parse_checkpoint(input, identity);
    } catch (const Json::exception&) {
      refuse("it is damaged: its header cannot be read");
    }
  });
}

}  // namespace gridstride::io
