#include <gmock/gmock.h>

#include <cmath>
#include <complex>
#include <filesystem>
#include <fstream>
#include <numbers>

#include "gridstride.h"
#include "support/backends.hpp"

namespace gridstride {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

template <class T>
struct Described : gridstride_array {
  Described(std::vector<T>& values, const Shape& extents = {})
      : gridstride_array{
            values.data(), sizeof(T) == 8 ? GRIDSTRIDE_F64 : GRIDSTRIDE_C128, 1, {std::ssize(values)}, 0} {
    if (!extents.empty())
      rank = static_cast<int>(std::ranges::copy(extents, std::begin(shape)).out - std::begin(shape));
  }
};

class CInterface : public testing::OnBackend {
 protected:
  void SetUp() override {
    OnBackend::SetUp();
    if (IsSkipped()) return;
    ASSERT_EQ(gridstride_context_create(context().device().c_str(), 0, &handle), GRIDSTRIDE_OK);
  }
  void TearDown() override { gridstride_context_destroy(handle); }

  gridstride_context* handle = nullptr;
};
ON_BOTH_DEVICES(CInterface);

double value_in(const gridstride_result* result, const char* path) {
  double value = NAN;
  EXPECT_EQ(gridstride_result_value(result, path, &value, nullptr), GRIDSTRIDE_OK) << gridstride_last_error();
  return value;
}

TEST_P(CInterface, PricesAJobOfTomlOrJson) {
  for (const char* text :
       {"model = {type = 'black-scholes', spot = 100, rate = 0.03, volatility = 0.2}\n"
        "trade = [{type = 'european', side = 'call', expiry = 1, strike = 100}]",
        R"({"model": {"type": "black-scholes", "spot": 100, "rate": 0.03, "volatility": 0.2},
                               "trade": [{"type": "european", "side": "call", "expiry": 1, "strike": 100}]})"}) {
    gridstride_result* result = nullptr;
    ASSERT_EQ(gridstride_price(handle, nullptr, text, &result), GRIDSTRIDE_OK) << gridstride_last_error();
    double value = 0;
    double error = 0;
    EXPECT_EQ(gridstride_result_value(result, "trades/0/price", &value, &error), GRIDSTRIDE_OK);
    EXPECT_NEAR(value, 9.4134, 4 * error);
    EXPECT_NEAR(value_in(result, "greeks/spot"), 0.5987, 0.01);
    EXPECT_EQ(value_in(result, "run/paths"), 100'000);
    EXPECT_THAT(gridstride_result_table(result), HasSubstr("Book price"));
    for (const char* path : {"trades/1", "trades/x", "run/device", "", "~"})
      EXPECT_EQ(gridstride_result_value(result, path, &value, nullptr), GRIDSTRIDE_INPUT_ERROR) << path;
    gridstride_result_destroy(result);
  }
}

TEST_P(CInterface, ABoughtOptionsExposureIsItsPrice) {
  const std::string book =
      "model = {type = 'black-scholes', spot = 100, rate = 0.03, volatility = 0.2}\n"
      "trade = [{type = 'european', side = 'call', expiry = 1, strike = 100}]\n"
      "simulation = {paths = 4096, sampler = 'sobol'}\n";
  const std::string job = book + "netting_set = [{id = 'bank', hazard_rate = 0.02}]\nexposure.dates = [0.5]";
  gridstride_result* result = nullptr;
  EXPECT_EQ(gridstride_exposure(handle, nullptr, book.c_str(), &result), GRIDSTRIDE_INPUT_ERROR);
  ASSERT_EQ(gridstride_exposure(handle, nullptr, job.c_str(), &result), GRIDSTRIDE_OK)
      << gridstride_last_error();
  EXPECT_NEAR(value_in(result, "netting_sets/0/profile/0/epe"), 9.4134, 0.3);
  gridstride_result_destroy(result);
}

TEST_P(CInterface, AnAutomaticContextKeepsShortJobsWhereTheFirstOneRan) {
  const auto runs_on_cpu = [](gridstride_context* automatic) {
    gridstride_result* result = nullptr;
    EXPECT_EQ(gridstride_price(automatic, nullptr,
                               "model = {type = 'black-scholes', spot = 100, rate = 0, volatility = 0.2}\n"
                               "trade = [{type = 'european', side = 'put', expiry = 1, strike = 100}]",
                               &result),
              GRIDSTRIDE_OK);
    const bool on_cpu =
        std::string(gridstride_result_json(result)).find(R"("device": "cpu")") != std::string::npos;
    gridstride_result_destroy(result);
    return on_cpu;
  };
  for (const bool asks_first : {false, true}) {
    gridstride_context* automatic = nullptr;
    ASSERT_EQ(gridstride_context_create("auto", 0, &automatic), GRIDSTRIDE_OK);
    const bool on_cpu = !asks_first || std::string(gridstride_context_device(automatic)) == "cpu";
    EXPECT_EQ(gridstride_wait(automatic), GRIDSTRIDE_OK);
    EXPECT_EQ(runs_on_cpu(automatic), on_cpu);
    EXPECT_EQ(gridstride_context_device(automatic), Context::best().device());
    EXPECT_EQ(runs_on_cpu(automatic), on_cpu);
    gridstride_context_destroy(automatic);
  }
}

TEST_P(CInterface, AListOfDevicesGivesThePriceOfOne) {
  const std::string twice = context().device() + "," + context().device();
  gridstride_context* list = nullptr;
  ASSERT_EQ(gridstride_context_create(twice.c_str(), 0, &list), GRIDSTRIDE_OK) << gridstride_last_error();
  const char* job =
      "model = {type = 'black-scholes', spot = 100, rate = 0.03, volatility = 0.2}\n"
      "trade = [{type = 'european', side = 'put', expiry = 1, strike = 100}]";
  gridstride_result* one = nullptr;
  gridstride_result* two = nullptr;
  ASSERT_EQ(gridstride_price(handle, nullptr, job, &one), GRIDSTRIDE_OK) << gridstride_last_error();
  ASSERT_EQ(gridstride_price(list, nullptr, job, &two), GRIDSTRIDE_OK) << gridstride_last_error();
  EXPECT_EQ(value_in(two, "run/ranks"), 2);
  for (const char* path : {"trades/0/price", "greeks/spot"})
    EXPECT_EQ(value_in(two, path), value_in(one, path)) << path;
  gridstride_result_destroy(one);
  gridstride_result_destroy(two);
  gridstride_context_destroy(list);
}

TEST_P(CInterface, GivesEachAssetsGreeks) {
  gridstride_result* result = nullptr;
  ASSERT_EQ(gridstride_price(handle, nullptr,
                             "model = {type = 'black-scholes', rate = 0, correlation = 0.5}\n"
                             "asset = [{name = 'A', spot = 100, volatility = 0.2},"
                             "         {name = 'B', spot = 100, volatility = 0.2}]\n"
                             "trade = [{type = 'european', side = 'call', expiry = 1, strike = 0,"
                             "          underlying = ['A', 'B'], weights = [1, -1]}]",
                             &result),
            GRIDSTRIDE_OK)
      << gridstride_last_error();
  // By Margrabe's formula the deltas are N(0.1) and -N(-0.1).
  EXPECT_NEAR(value_in(result, "greeks/assets/0/spot"), 0.5398, 0.01);
  EXPECT_NEAR(value_in(result, "greeks/assets/1/spot"), -0.4602, 0.01);
  gridstride_result_destroy(result);
}

std::string text_in(const gridstride_result* result, const char* path) {
  const char* text = "";
  EXPECT_EQ(gridstride_result_text(result, path, &text), GRIDSTRIDE_OK) << gridstride_last_error();
  return text;
}

TEST_P(CInterface, CalibratesAModelAndPricesOnItByFormula) {
  const std::filesystem::path file =
      std::filesystem::path(::testing::TempDir()) / ("c_test_" + context().device());
  const std::string market = "model = {type = 'black-scholes', spot = 100, rate = 0.03, ";
  std::ofstream(file) << "expiry,strike,volatility\n1Y,90,0.2\n1Y,100,0.2\n1Y,110,0.2\n";
  gridstride_result* fit = nullptr;
  ASSERT_EQ(gridstride_calibrate(handle, nullptr, (market + "calibrate = '" + file.string() + "'}").c_str(),
                                 256, &fit),
            GRIDSTRIDE_OK)
      << gridstride_last_error();
  EXPECT_NEAR(value_in(fit, "assets/0/model/volatility"), 0.2, 1e-6);
  EXPECT_EQ(value_in(fit, "run/paths"), 256);
  EXPECT_EQ(value_in(fit, "run/partial"), 0);
  std::ofstream(file) << gridstride_result_model(fit);
  gridstride_result_destroy(fit);

  const std::string job =
      market + "file = '" + file.string() +
      "'}\ntrade = [{id = 'C', type = 'european', side = 'call', expiry = 1, strike = 100}]";
  gridstride_result* result = nullptr;
  ASSERT_EQ(gridstride_closed_form(handle, nullptr, job.c_str(), &result), GRIDSTRIDE_OK)
      << gridstride_last_error();
  std::filesystem::remove(file);
  EXPECT_NEAR(value_in(result, "price"), 9.4134, 1e-4);
  EXPECT_EQ(text_in(result, "trades/0/method"), "exact");
  const char* text = nullptr;
  EXPECT_EQ(gridstride_result_text(result, "price", &text), GRIDSTRIDE_INPUT_ERROR);
  ASSERT_EQ(gridstride_result_page(result, &text), GRIDSTRIDE_OK);
  EXPECT_THAT(text, HasSubstr("<td>C</td>"));
  gridstride_result_destroy(result);
}

TEST_P(CInterface, BootstrapsACurve) {
  const std::filesystem::path file =
      std::filesystem::path(::testing::TempDir()) / ("c_curve_" + context().device());
  std::ofstream(file) << "Date,3 Mo,6 Mo\n2024-01-02,5,4\n";
  gridstride_result* result = nullptr;
  ASSERT_EQ(gridstride_curve(handle, nullptr, ("curve.file = '" + file.string() + "'").c_str(), &result),
            GRIDSTRIDE_OK)
      << gridstride_last_error();
  std::filesystem::remove(file);
  EXPECT_EQ(text_in(result, "pillars/1/tenor"), "6M");
  EXPECT_NEAR(value_in(result, "pillars/1/discount"), 1 / 1.02, 1e-14);
  gridstride_result_destroy(result);
}

TEST(CFormulas, GivePricesAndTheirVolatilities) {
  double price = 0;
  double volatility = 0;
  // At the money, Bachelier's price is the deviation times the normal density at 0.
  EXPECT_EQ(gridstride_option_price(GRIDSTRIDE_PUT + GRIDSTRIDE_NORMAL, -0.01, -0.01, 4, 5, 0.01, &price),
            GRIDSTRIDE_OK);
  EXPECT_NEAR(price, 5 * 0.02 / std::sqrt(2 * std::numbers::pi), 1e-15);
  EXPECT_EQ(gridstride_implied_volatility(GRIDSTRIDE_CALL, 100 * std::exp(0.03), 100, 1, std::exp(-0.03),
                                          9.4134034, &volatility),
            GRIDSTRIDE_OK);
  EXPECT_NEAR(volatility, 0.2, 1e-8);
  EXPECT_EQ(gridstride_implied_volatility(GRIDSTRIDE_PUT, 90, 100, 1, 1, 9, &volatility),
            GRIDSTRIDE_INPUT_ERROR);
  EXPECT_THAT(gridstride_last_error(), HasSubstr("intrinsic value of 10"));
}

TEST_P(CInterface, SumsTransformsAndConvolves) {
  std::vector<double> x{1e100, 1, -1e100, 2};
  std::vector<double> h{1, 2, 3, 4};
  std::vector<double> y(7);
  std::vector<std::complex<double>> spectrum(3);
  const Described xs(x);
  const Described hs(h);
  const Described ys(y);
  const Described modes(spectrum);
  double total = 0;
  EXPECT_EQ(gridstride_sum(handle, &xs, &total), GRIDSTRIDE_OK);
  EXPECT_EQ(total, 3);
  EXPECT_EQ(gridstride_dot(handle, &hs, &hs, &total), GRIDSTRIDE_OK);
  EXPECT_EQ(total, 30);
  EXPECT_EQ(gridstride_convolve(handle, &hs, &hs, &ys, GRIDSTRIDE_FULL), GRIDSTRIDE_OK);
  EXPECT_THAT(y, Pointwise(DoubleNear(1e-12), {1, 4, 10, 20, 25, 24, 16}));
  EXPECT_EQ(gridstride_fft(handle, &hs, &modes, 1), GRIDSTRIDE_OK);
  EXPECT_THAT(spectrum, ElementsAre(10.0, std::complex(-2.0, 2.0), -2.0));
  EXPECT_EQ(gridstride_inverse_fft(handle, &modes, &xs, 1), GRIDSTRIDE_OK);
  EXPECT_EQ(x, h);
}

TEST_P(CInterface, DifferentiatesAnArrayInTheDevicesMemory) {
  const std::vector<double> points{0, 1, 3, 7};
  auto f = Array<double>::from(context(), std::vector<double>{0, 1, 9, 49});
  Array<double> slope(context(), {4});
  const gridstride_array from{f.data(), GRIDSTRIDE_F64, 1, {4}, is_gpu() ? 1 : 0};
  const gridstride_array to{slope.data(), GRIDSTRIDE_F64, 1, {4}, 0};
  EXPECT_EQ(gridstride_run_after(handle, context().stream()), GRIDSTRIDE_OK);
  EXPECT_EQ(gridstride_derivative(handle, &from, &to, -1, 0, points.data(), 1, 2, 0), GRIDSTRIDE_OK);
  EXPECT_EQ(gridstride_run_before(handle, context().stream()), GRIDSTRIDE_OK);
  EXPECT_THAT(slope.to_vector(context()), Pointwise(DoubleNear(1e-12), {0, 2, 6, 14}));
}

TEST_P(CInterface, AFlowDecaysAndOutlivesItsContext) {
  std::vector<double> field(8 * 16);
  for (int k = 0; k < 8 * 16; ++k) field[k] = std::sin(k % 16 * std::numbers::pi / 8);
  const Described vorticity(field, {8, 16});
  gridstride_flow* flow = nullptr;
  ASSERT_EQ(gridstride_flow_create(handle, nullptr, "physics.viscosity = 0.5\ntime.step = 0.125", &vorticity,
                                   &flow),
            GRIDSTRIDE_OK)
      << gridstride_last_error();
  gridstride_context_destroy(std::exchange(handle, nullptr));
  EXPECT_EQ(gridstride_flow_step(flow, 5), GRIDSTRIDE_OK);
  EXPECT_EQ(gridstride_flow_advance(flow, 0.5), GRIDSTRIDE_INPUT_ERROR);
  EXPECT_EQ(gridstride_flow_advance(flow, 1), GRIDSTRIDE_OK);
  EXPECT_EQ(gridstride_flow_read(flow, GRIDSTRIDE_V, &vorticity), GRIDSTRIDE_OK);
  EXPECT_NEAR(field[0], -std::exp(-0.5), 1e-12);
  gridstride_result* result = nullptr;
  EXPECT_EQ(gridstride_flow_result(flow, &result), GRIDSTRIDE_OK);
  EXPECT_EQ(value_in(result, "steps"), 8);
  gridstride_result_destroy(result);
  gridstride_flow_destroy(flow);
}

TEST_P(CInterface, SolvesADielectricAndFiltersAnAxis) {
  std::vector<double> fixed{0, NAN, NAN, NAN};
  std::vector<double> c{1, 1, 4, 4};
  std::vector<double> u(4);
  double slope = 0.5;
  const Described<double> fixed_array(fixed);
  const Described<double> c_array(c);
  const Described<double> u_array(u);
  const gridstride_array slope_array{&slope, GRIDSTRIDE_F64, 0, {}, 0};
  gridstride_poisson_problem problem{};
  problem.fixed = &fixed_array;
  problem.coefficient = &c_array;
  problem.slopes[0][1] = &slope_array;
  problem.report = GRIDSTRIDE_CHARGES;
  gridstride_result* result = nullptr;
  ASSERT_EQ(gridstride_poisson_solve(handle, &problem, &u_array, &result), GRIDSTRIDE_OK)
      << gridstride_last_error();
  EXPECT_THAT(u, Pointwise(DoubleNear(1e-9), std::vector<double>{0, 2, 3.25, 3.75}));
  EXPECT_NEAR(value_in(result, "electrodes/0/charge"), -2, 1e-9);
  gridstride_result_destroy(result);

  std::vector<double> taps{1, 0, 0};
  const Described<double> square(c, {2, 2});
  const Described<double> filter(taps);
  const Described<double> filtered(u, {2, 2});
  const int axis = 0;
  ASSERT_EQ(gridstride_filter(handle, &square, &filter, &filtered, GRIDSTRIDE_SAME, GRIDSTRIDE_WRAP, &axis),
            GRIDSTRIDE_OK);
  EXPECT_THAT(u, ElementsAre(4, 4, 1, 1));
}

TEST_P(CInterface, BadArgumentsGiveAStatusAndAText) {
  const auto refused = [](int status, const char* words) {
    EXPECT_EQ(status, GRIDSTRIDE_INPUT_ERROR) << words;
    EXPECT_THAT(gridstride_last_error(), HasSubstr(words));
  };
  double total = 0;
  gridstride_array array{};
  gridstride_result* result = nullptr;
  refused(gridstride_sum(nullptr, &array, &total), "context is NULL");
  refused(gridstride_sum(handle, &array, &total), "element 0");
  array = {nullptr, GRIDSTRIDE_F64, 16, {3}, 0};
  refused(gridstride_sum(handle, &array, &total), "rank 16");
  array.rank = 1;
  refused(gridstride_sum(handle, &array, &total), "null pointer");
  refused(gridstride_convolve(handle, &array, &array, &array, 3), "mode");
  refused(gridstride_flow_step(nullptr, 1), "flow is NULL");
  refused(gridstride_price(handle, "absent.toml", nullptr, &result), "absent.toml");
  refused(gridstride_price(handle, nullptr, "{\"model\": ", &result), "JSON");
  refused(gridstride_price(handle, nullptr, ("{\"a\": " + std::string(100'000, '[')).c_str(), &result),
          "nested");
  refused(gridstride_price(handle, nullptr, "\nmodel.perods = 3", &result), "job:2");
  gridstride_context* other = handle;
  EXPECT_EQ(gridstride_context_create("gpu:999", 0, &other), GRIDSTRIDE_RUN_ERROR);
  EXPECT_EQ(other, nullptr);
}

}  // namespace
}  // namespace gridstride
