#include "gridstride/poisson.hpp"

#include "io/arrays/grid_names.hpp"
#include "session.hpp"

namespace gridstride::python {
namespace {

/// PoissonOptions, with the Python arrays that its views point to.
struct PoissonSettings {
  PoissonSettings(const std::vector<double>& spacing, const std::vector<std::string>& sides,
                  std::optional<double> tolerance, int max_iterations, std::string_view method, bool balance)
      : options{spacing, {}, tolerance, max_iterations, io::choose<PoissonMethod>("method", method),
                balance} {
    for (const std::string& side : sides) options.sides.push_back(io::choose<Sides>("sides", side));
  }

  NodeValues values(double uniform, nb::handle array) {
    return array.is_none() ? NodeValues(uniform) : NodeValues(held.emplace_back(array, false).view);
  }

  PoissonOptions options;
  std::vector<Imported> held;
};

auto solve_poisson(Context& context, const ConstView& fixed, const ConstView& source, const View& u,
                   const PoissonSettings& settings) {
  Watch watch;
  PoissonOptions options = settings.options;
  options.on_iteration = [&] {
    if (!watch.go_on()) watch.finish();
  };
  const PoissonResult result = poisson(context, fixed, source, u, options);
  std::vector<std::tuple<int, Shape, std::int64_t, double, double>> electrodes;
  electrodes.reserve(result.electrodes.size());
  for (const auto& [number, first_node, nodes, potential, charge] : result.electrodes)
    electrodes.emplace_back(number, first_node, nodes, potential, charge);
  return std::tuple(io::name_of(result.method), result.iterations, result.residual, result.singular,
                    electrodes, result.capacitance);
}

}  // namespace

void define_poisson(nb::module_& module) {
  using Settings = PoissonSettings;
  const nb::arg given;
  const auto or_none = nb::arg().none();
  nb::class_<Settings>(module, "PoissonSettings")
      .def(nb::init<const std::vector<double>&, const std::vector<std::string>&, std::optional<double>, int,
                    std::string_view, bool>(),
           given, given, or_none, given, given, given)
      .def(
          "set_medium",
          [](Settings& self, double c, nb::handle c_array, double helmholtz, nb::handle helmholtz_array) {
            self.options.coefficient = self.values(c, c_array);
            self.options.helmholtz = self.values(helmholtz, helmholtz_array);
          },
          given, or_none, given, or_none)
      .def("set_geometry",
           [](Settings& self, bool axisymmetric, double inner_radius) {
             self.options.axisymmetric = axisymmetric;
             self.options.inner_radius = inner_radius;
           })
      .def(
          "add_slope",
          [](Settings& self, int axis, std::string_view end, double slope, nb::handle array) {
            self.options.slopes.push_back({axis,
                                           io::choose<io::AxisEnd>("a slope's side", end) == io::AxisEnd::end,
                                           self.values(slope, array)});
          },
          given, given, given, or_none)
      .def(
          "set_report",
          [](Settings& self, bool charges, bool capacitance, nb::handle electrodes) {
            if (charges) self.options.report = ElectrodeReport::charges;
            if (capacitance) self.options.report = ElectrodeReport::capacitance;
            self.options.electrodes = self.values(0, electrodes).array;
          },
          given, given, or_none);
  define(module, "poisson", solve_poisson);
}

}  // namespace gridstride::python
