#include <map>

#include "runtime/library.hpp"
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace gridstride {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using Linalg = OnBackend;

/// One loop over every letter.
template <class Real>
std::vector<double> einsum(const std::array<std::string, 3>& letters,
                           const std::map<char, std::int64_t>& extents, const std::vector<Real>& a,
                           const std::vector<Real>& b) {
  std::map<char, std::int64_t> index;
  for (const char letter : letters[0] + letters[1]) index[letter] = 0;
  std::int64_t size = 1;
  for (const char letter : letters[2]) size *= extents.at(letter);
  const auto place = [&](int operand) {
    std::int64_t flat = 0;
    for (const char letter : letters.at(operand)) flat = (flat * extents.at(letter)) + index[letter];
    return flat;
  };
  std::vector<double> result(size);
  for (bool more = !a.empty() && !b.empty(); more;) {
    result[place(2)] += static_cast<double>(a[place(0)]) * b[place(1)];
    more = std::ranges::any_of(index,
                               [&](auto& axis) { return (++axis.second %= extents.at(axis.first)) != 0; });
  }
  return result;
}

TEST_P(Linalg, GemmTakesTransposesBatchesAndScales) {
  const auto a = noise<double>(2 * 5 * 7);
  const auto b = noise<double>(7 * 3, 2);
  for (const bool turn_a : {false, true}) {
    for (const bool turn_b : {false, true}) {
      auto c = noise<double>(2 * 5 * 3, 3);
      auto expected = einsum({turn_a ? "nki" : "nik", turn_b ? "jk" : "kj", "nij"},
                             {{'n', 2}, {'i', 5}, {'j', 3}, {'k', 7}}, a, b);
      for (std::size_t k = 0; k < c.size(); ++k) expected[k] = (2 * expected[k]) - c[k];
      gemm(context(), {a.data(), turn_a ? Shape{2, 7, 5} : Shape{2, 5, 7}},
           {b.data(), turn_b ? Shape{3, 7} : Shape{7, 3}}, {c.data(), {2, 5, 3}},
           {.alpha = 2, .beta = -1, .transpose_a = turn_a, .transpose_b = turn_b});
      EXPECT_LT(largest_difference(c, expected), 1e-14);
    }
  }
}

TEST_P(Linalg, GemmUsesTf32OnlyOnRequest) {
  constexpr int n = 256;
  const std::vector<float> a(n * n, 1 + 0x1p-14F);
  std::vector<float> c(n * n, NAN);
  for (const bool tf32 : {false, true}) {
    gemm(context(), {a.data(), {n, n}}, {a.data(), {n, n}}, {c.data(), {n, n}}, {.tf32 = tf32});
    EXPECT_NEAR(c.back(), tf32 && is_gpu() ? n : n * (1 + 0x1p-13), 1e-3);
  }
}

TEST_P(Linalg, ContractionFollowsItsIndexString) {
  const std::map<char, std::int64_t> extents{{'b', 2}, {'i', 3}, {'j', 4}, {'k', 5},
                                             {'l', 6}, {'o', 1}, {'z', 0}};
  const auto shape_of = [&](const std::string& letters) {
    Shape shape;
    for (const char letter : letters) shape.push_back(extents.at(letter));
    return shape;
  };
  const std::vector<std::array<std::string, 3>> cases{
      {"ij", "jk", "ik"},   {"ij", "jk", "ki"}, {"bij", "bkj", "bik"}, {"ibj", "jkb", "kbi"},
      {"ijk", "kjl", "li"}, {"i", "i", ""},     {"i", "j", "ji"},      {"ii", "ij", "j"},
      {"ijk", "jl", "i"},   {"", "ij", "ji"},   {"io", "oj", "ij"},    {"iz", "zj", "ij"},
      {"zi", "ij", "zj"},   {"iz", "j", "ij"},  {"ij", "ij", "ij"}};
  for (const auto& letters : cases) {
    const std::string text = letters[0] + "," + letters[1] + "->" + letters[2];
    const auto a = noise<float>(count_of(shape_of(letters[0])));
    const auto b = noise<float>(count_of(shape_of(letters[1])), 2);
    std::vector<float> c(count_of(shape_of(letters[2])), NAN);
    contract(context(), text, {a.data(), shape_of(letters[0])}, {b.data(), shape_of(letters[1])},
             {c.data(), shape_of(letters[2])});
    EXPECT_LT(largest_difference(c, einsum(letters, extents, a, b)), 1e-5) << text;
  }
}

TEST(Contraction, NamesWhatIsWrongWithAString) {
  EXPECT_THAT(contracted_shape("kj, ja", {2, 3}, {3, 4}), ElementsAre(4, 2));
  EXPECT_THAT([] { contracted_shape("ij,jk->ik", {2, 3}, {4, 5}); }, Refuses("j has the extents 3 and 4"));
  EXPECT_THAT([] { contracted_shape("i,i->x", {2}, {2}); }, Refuses("letter of the result"));
  EXPECT_THAT([] { contracted_shape("...i,i", {2}, {2}); }, Refuses("by a letter"));
}

template <class Real>
void check_solves(Context& context, int batch, int n, int sides, double tolerance) {
  const Shape square{batch, n, n};
  const Shape tall{batch, n, sides};
  auto a = noise<Real>(count_of(square));
  const auto x = noise<Real>(count_of(tall), 2);
  std::vector<Real> b(x.size());
  // A heavy antidiagonal keeps it well conditioned, and needs pivoting.
  for (int row = 0; row < batch * n; ++row) a[(row * n) + n - 1 - (row % n)] += static_cast<Real>(n + 1);
  gemm(context, {a.data(), square}, {x.data(), tall}, {b.data(), tall});
  lu_solve(context, {a.data(), square}, {b.data(), tall}, {b.data(), tall});
  EXPECT_LT(largest_difference(b, x), tolerance);

  auto gram = a;
  gemm(context, {a.data(), square}, {a.data(), square}, {gram.data(), square}, {.transpose_a = true});
  gemm(context, {gram.data(), square}, {x.data(), tall}, {b.data(), tall});
  for (int row = 0; row < batch * n; ++row)
    std::fill_n(gram.data() + (row * n) + (row % n) + 1, n - 1 - (row % n), NAN);
  cholesky_solve(context, {gram.data(), square}, {b.data(), tall}, {b.data(), tall});
  EXPECT_LT(largest_difference(b, x), tolerance);
}

TEST_P(Linalg, SolvesRecoverAKnownSolution) {
  for (const auto [batch, n, sides] : {std::array{1, 1, 1}, {70, 5, 3}, {3, 33, 1}, {2, 150, 2}}) {
    check_solves<float>(context(), batch, n, sides, 1e-4);
    check_solves<double>(context(), batch, n, sides, 1e-12);
  }
}

TEST_P(Linalg, ABadMatrixIsANamedError) {
  std::vector<double> x(6, 1);
  const auto solve_with = [&](auto solve, std::vector<double> second) {
    second.insert(second.begin(), {1e-200, 0, 0, 0, 1, 0, 0, 0, 1e200});  // badly scaled, and sound
    return [&, solve, second] {
      solve(context(), {second.data(), {2, 3, 3}}, {x.data(), {2, 3}}, {x.data(), {2, 3}});
    };
  };
  const auto second = ::testing::Property(&MatrixError::matrix, 1);
  using ::testing::Throws;
  EXPECT_THAT(solve_with(lu_solve, {.1, .2, .3, .4, .5, .6, .7, .8, .9}), Throws<SingularMatrix>(second));
  EXPECT_THAT(solve_with(lu_solve, {0, 0, 0, 0, 0, 0, 0, 0, 0}), Throws<SingularMatrix>(second));
  EXPECT_THAT(solve_with(lu_solve, {1, NAN, 0, 0, 1, 0, 0, 0, 1}), Throws<SingularMatrix>(second));
  EXPECT_THAT(solve_with(cholesky_solve, {1, 2, 0, 2, 1, 0, 0, 0, 1}), Throws<IndefiniteMatrix>(second));
  EXPECT_THAT(solve_with(cholesky_solve, {1, 0, 0, NAN, 1, 0, 0, 0, 1}), Throws<IndefiniteMatrix>(second));
  EXPECT_THAT(x, ::testing::Each(1));
}

template <class Real>
void check_hidden_singularity(Context& context, int n, unsigned seed) {
  constexpr int batch = 20;
  const Shape square{batch, n, n};
  auto a = noise<Real>(count_of(square), seed);
  for (Real& value : a) value = std::round(9 * value);
  for (int row = 0; row < batch * n; ++row) a[(row * n) + (row % n)] += row / n == 7 ? 0 : 100;
  Real* bad = a.data() + (7 * n * n);
  for (int k = 0; k < n; ++k) bad[((n - 1) * n) + k] = bad[k] + static_cast<Real>(seed % 2) * bad[n + k];
  auto gram = a;
  gemm(context, {a.data(), square}, {a.data(), square}, {gram.data(), square}, {.transpose_b = true});
  std::vector<Real> x(batch * n);
  const View sides(x.data(), {batch, n});
  const auto seventh = ::testing::Property(&MatrixError::matrix, 7);
  EXPECT_THAT([&] { lu_solve(context, {a.data(), square}, sides, sides); },
              ::testing::Throws<SingularMatrix>(seventh));
  EXPECT_THAT([&] { cholesky_solve(context, {gram.data(), square}, sides, sides); },
              ::testing::Throws<IndefiniteMatrix>(seventh));
}

TEST_P(Linalg, RoundingDoesNotHideASingularMatrix) {
  const std::vector<double> sparse{-56, 70, 16, 0, -18, 0, 0, -8, 0};
  std::vector<double> x{1, 2, 3};
  EXPECT_THROW(lu_solve(context(), {sparse.data(), {3, 3}}, x, x), SingularMatrix);
  for (unsigned seed = 0; seed < 12; ++seed) {
    check_hidden_singularity<float>(context(), 3 + (3 * static_cast<int>(seed)), seed);
    check_hidden_singularity<double>(context(), 3 + (6 * static_cast<int>(seed)), seed);
  }
}

TEST_P(Linalg, BadScalingIsNotSingularity) {
  const std::vector a{2e30, 1.0, 1e-30, 1e10, 3e-20, 0.0, 0.0, 1.0, 4e-30};
  std::vector x{4.0, 4e-20, 5.0};
  lu_solve(context(), {a.data(), {3, 3}}, x, x);
  EXPECT_LT(largest_difference(std::vector{x[0] * 1e30, x[1], x[2] * 1e-30}, std::vector(3, 1.0)), 1e-14);
}

TEST_P(Linalg, SparseProductsTakeEmptyRowsAndRepeatedColumns) {
  const SparseMatrix matrix(context(), 3, std::vector{0, 3, 3, 4}, std::vector{2, 0, 2, 1},
                            std::vector{1.0, 2.0, 3.0, 4.0});
  const std::vector x{1.0, 10.0, 100.0};
  std::vector<double> y(3, NAN);
  matrix.multiply(context(), x, y);
  EXPECT_THAT(y, ElementsAre(402, 0, 40));
  matrix.multiply(context(), x, y, 2, -1);
  EXPECT_THAT(y, ElementsAre(402, 0, 40));
  std::vector<float> one{1};
  SparseMatrix(context(), 1, std::vector{0, 2}, std::vector{0, 0}, std::vector{1.0F, 2.0F})
      .multiply(context(), std::vector{5.0F}, one);
  EXPECT_THAT(one, ElementsAre(15));
  for (const int columns : {0, 3}) {
    using Wide = std::vector<std::int64_t>;
    const SparseMatrix empty(context(), columns, Wide(4), Wide(), std::vector<double>());
    empty.multiply(context(), ConstView(x).part(0, columns), y, 1, 0.5);
  }
  EXPECT_THAT(y, ElementsAre(100.5, 0, 10));
  EXPECT_THAT([&] { SparseMatrix(context(), 2, std::vector{0, 1}, std::vector{2}, std::vector{1.0}); },
              Refuses("column 2"));
}

ON_BOTH_DEVICES(Linalg);

TEST(Libraries, AMissingOneNamesItself) {
  EXPECT_THAT([] { runtime::load_symbol("libabsent.so.7", "f"); },
              ::testing::ThrowsMessage<RunError>(::testing::HasSubstr("cannot load libabsent.so.7")));
}

}  // namespace
}  // namespace gridstride
