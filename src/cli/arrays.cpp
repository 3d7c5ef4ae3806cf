#include "cli/arrays.hpp"

#include "cli/output.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "io/words.hpp"

namespace gridstride::cli {

ArrayJob::ArrayJob(const CommonFlags& common, std::vector<std::filesystem::path> inputs)
    : paths(std::move(inputs)), context(common.context) {
  if (common.precision && io::choose<Precision>("--precision", *common.precision) == Precision::f64)
    precision = Element::f64;
  check_output(common.output, paths);
  for (const auto& path : paths) {
    if (real_of(files.emplace_back(io::read_npy(path)).values.element) == Element::f64) widest = Element::f64;
  }
  if (!common.precision) precision = widest;
}

io::HostArray ArrayJob::real(std::size_t input, Element as) const {
  return located(paths[input].string(), [&] { return io::converted(files[input].values, as); });
}

io::ArrayRun ArrayJob::run(double seconds) const {
  return {context.device(), context.description(),
          precision == Element::f32 ? Precision::f32 : Precision::f64, seconds};
}

}  // namespace gridstride::cli
