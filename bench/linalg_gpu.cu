/// Linear algebra beside direct calls of the libraries. The direct solves also keep their inputs.
#include "gridstride/gridstride.hpp"
#include "linalg/vendor.hpp"
#include "noise.hpp"
#include "race.hpp"
#include "runtime/resources.hpp"

namespace gridstride::benchmarks {
namespace {

using linalg::check;

runtime::Gpu& card(Race& race) {
  return *race.context.resources().gpu;
}

void race_gemm(Race& race, bool tf32, bool by_string) {
  constexpr int n = 4096;
  const auto a = noise<float>(race.context, {n, n});
  Array<float> c(race.context, {n, n});
  race.time("gridstride", [&] {
    by_string ? contract(race.context, "ij,jk->ik", a, a, c, tf32)
              : gemm(race.context, a, a, c, {.tf32 = tf32});
  });
  const double own = sum(race.context, c);
  const linalg::Cublas cublas(card(race));
  check(GS_CUBLAS(cublasSetMathMode)(cublas, tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
  const float one = 1;
  const float zero = 0;
  race.time("cuBLAS", [&] {
    check(GS_CUBLAS(cublasSgemm)(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.data(), n, a.data(), n,
                                 &zero, c.data(), n));
  });
  Race::agree(own, sum(race.context, c), 1e-5);
}

/// Symmetric and positive definite, so that the order of storage does not matter.
struct Systems {
  Systems(Context& context, int batch, int n)
      : a(context, {batch, n, n}),
        b(noise<double>(context, {batch, n})),
        factors(context, a.shape()),
        x(context, b.shape()) {
    const auto root = noise<double>(context, a.shape());
    gemm(context, root, root, a, {.transpose_a = true});
    for_each(context, batch, n, Lift{a.data(), n});
  }

  struct Lift {
    double* a;
    int n;
    GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t matrix, std::int64_t k) const {
      a[(((matrix * n) + k) * n) + k] += 1;
    }
  };

  void restore(Context& context) {
    copy(context, a, factors);
    copy(context, b, x);
  }

  Array<double> a;
  Array<double> b;
  Array<double> factors;
  Array<double> x;
};

void race_lu(Race& race) {
  constexpr int batch = 65536;
  constexpr int n = 32;
  Systems systems(race.context, batch, n);
  race.time("gridstride", [&] { lu_solve(race.context, systems.a, systems.b, systems.x); });
  const double own = sum(race.context, systems.x);
  runtime::Scratch scratch(card(race));
  const auto point_to = [&](Array<double>& array) {
    std::vector<double*> pointers(batch);
    for (int k = 0; k < batch; ++k) pointers[k] = array.data() + (k * (array.size() / batch));
    return scratch.upload(pointers);
  };
  double* const* factors = point_to(systems.factors);
  double* const* x = point_to(systems.x);
  int* pivots = scratch.take<int>(batch * n);
  int* info = scratch.take<int>(batch);
  const linalg::Cublas cublas(card(race));
  race.time("cuBLAS", [&] {
    systems.restore(race.context);
    int refused = 0;
    check(GS_CUBLAS(cublasDgetrfBatched)(cublas, n, factors, n, pivots, info, batch));
    check(
        GS_CUBLAS(cublasDgetrsBatched)(cublas, CUBLAS_OP_N, n, 1, factors, n, pivots, x, n, &refused, batch));
  });
  Race::agree(own, sum(race.context, systems.x), 1e-9);
}

void race_cholesky(Race& race) {
  constexpr int n = 8192;
  constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  Systems systems(race.context, 1, n);
  race.time("gridstride", [&] { cholesky_solve(race.context, systems.a, systems.b, systems.x); });
  const double own = sum(race.context, systems.x);
  const linalg::Cusolver solver(card(race));
  double* factors = systems.factors.data();
  int size = 0;
  check(GS_CUSOLVER(cusolverDnDpotrf_bufferSize)(solver, lower, n, factors, n, &size));
  Array<double> work(race.context, {size});
  Array<int> info(race.context, {1});
  race.time("cuSOLVER", [&] {
    systems.restore(race.context);
    check(GS_CUSOLVER(cusolverDnDpotrf)(solver, lower, n, factors, n, work.data(), size, info.data()));
    check(GS_CUSOLVER(cusolverDnDpotrs)(solver, lower, n, 1, factors, n, systems.x.data(), n, info.data()));
  });
  Race::agree(own, sum(race.context, systems.x), 1e-6);
}

void race_sparse(Race& race) {
  constexpr int n = 1 << 24;
  constexpr int width = 7;
  Context& context = race.context;
  Array<int> offsets(context, {n + 1});
  Array<int> indices(context, {n, width});
  int* starts = offsets.data();
  int* columns = indices.data();
  for_each(context, n + 1,
           [=] GRIDSTRIDE_HOST_DEVICE(std::int64_t row) { starts[row] = static_cast<int>(row) * width; });
  for_each(context, n, width, [=] GRIDSTRIDE_HOST_DEVICE(std::int64_t row, std::int64_t k) {
    columns[(row * width) + k] = static_cast<int>((row + (k * k * 300)) % n);
  });
  auto values = noise<double>(context, {n, width});
  auto x = noise<double>(context, {n});
  Array<double> y(context, {n});
  const SparseMatrix matrix(context, n, offsets, indices, values);
  race.time("gridstride", [&] { matrix.multiply(context, x, y); });
  const double own = sum(context, y);

  const linalg::Cusparse handle(card(race));
  const linalg::Owned<cusparseSpMatDescr_t> a(
      GS_CUSPARSE(cusparseCreateCsr), GS_CUSPARSE(cusparseDestroySpMat), n, n, values.size(), offsets.data(),
      indices.data(), values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
      CUDA_R_64F);
  using Vector = linalg::Owned<cusparseDnVecDescr_t>;
  const Vector in(GS_CUSPARSE(cusparseCreateDnVec), GS_CUSPARSE(cusparseDestroyDnVec), n, x.data(),
                  CUDA_R_64F);
  const Vector out(GS_CUSPARSE(cusparseCreateDnVec), GS_CUSPARSE(cusparseDestroyDnVec), n, y.data(),
                   CUDA_R_64F);
  for (const auto& [engine, method] : {std::pair{"cuSPARSE", CUSPARSE_SPMV_CSR_ALG2},
                                       {"cuSPARSE, not repeatable", CUSPARSE_SPMV_CSR_ALG1}}) {
    const auto call = [&](auto function, auto last) {
      const std::array scales{1.0, 0.0};
      check(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, scales.data(), a, in, &scales[1], out,
                     CUDA_R_64F, method, last));
    };
    std::size_t bytes = 0;
    call(GS_CUSPARSE(cusparseSpMV_bufferSize), &bytes);
    const runtime::Buffer work(bytes);
    call(GS_CUSPARSE(cusparseSpMV_preprocess), work.data());
    race.time(engine, [&] { call(GS_CUSPARSE(cusparseSpMV), work.data()); });
    Race::agree(own, sum(context, y), 1e-12);
  }
}

const bool added = [] {
  add_race("gpu", "GEMM, 4096^2 f32", [](Race& race) { race_gemm(race, false, false); });
  add_race("gpu", "GEMM, 4096^2 TF32", [](Race& race) { race_gemm(race, true, false); });
  add_race("gpu", "Contraction, 4096^2 f32", [](Race& race) { race_gemm(race, false, true); });
  add_race("gpu", "LU solves, 65536 of 32^2 f64", race_lu);
  add_race("gpu", "Cholesky solve, 8192^2 f64", race_cholesky);
  add_race("gpu", "Sparse product, 2^24 rows of 7 f64", race_sparse);
  return true;
}();

}  // namespace
}  // namespace gridstride::benchmarks
