#include "core/views.hpp"
#include "linalg/backends.hpp"
#include "linalg/pivots.hpp"
#include "linalg/vendor.hpp"

namespace gridstride::linalg {
namespace {

constexpr int threads = 256;

__device__ std::int64_t own_index() {
  return (std::int64_t{blockIdx.x} * threads) + threadIdx.x;
}

template <class Real>
__global__ void point_kernel(Real* first, std::int64_t stride, int count, Real** pointers) {
  if (own_index() < count) pointers[own_index()] = first + (own_index() * stride);
}

/// A thread for each pivot.
template <class Real>
__global__ void pivot_kernel(const Systems systems, const int* info, int* failed) {
  const std::int64_t matrix = own_index() / systems.n;
  if (matrix >= systems.batch) return;
  const std::int64_t offset = matrix * systems.n * systems.n;
  if (info[matrix] != 0 ||
      !has_sound_pivot(systems.cholesky, static_cast<const Real*>(systems.matrices) + offset,
                       static_cast<const Real*>(systems.factors) + offset, systems.n,
                       own_index() % systems.n))
    atomicMin(failed, static_cast<int>(matrix));
}

template <class Real>
Real** point_to(runtime::Gpu& gpu, runtime::Scratch& scratch, void* first, std::int64_t stride, int count) {
  Real** pointers = scratch.take<Real*>(count);
  gpu.launch("listing matrices", point_kernel<Real>, {runtime::blocks_for(count, threads), threads},
             static_cast<Real*>(first), stride, count, pointers);
  return pointers;
}

template <class Real>
void solve_together(runtime::Gpu& gpu, const Systems& systems, int* info) {
  using runtime::for_real;
  runtime::Scratch scratch(gpu);
  const int n = systems.n;
  const int sides = systems.right_sides;
  Real** factors = point_to<Real>(gpu, scratch, systems.factors, std::int64_t{n} * n, systems.batch);
  Real** solutions = point_to<Real>(gpu, scratch, systems.solutions, std::int64_t{n} * sides, systems.batch);
  const Cublas& cublas = gpu.attached<Cublas>();
  if (!systems.cholesky) {
    int* pivots = scratch.take<int>(std::int64_t{n} * systems.batch);
    int refused = 0;
    check(for_real<Real>(GS_CUBLAS(cublasSgetrfBatched), GS_CUBLAS(cublasDgetrfBatched))(
        cublas, n, factors, n, pivots, info, systems.batch));
    check(for_real<Real>(GS_CUBLAS(cublasSgetrsBatched), GS_CUBLAS(cublasDgetrsBatched))(
        cublas, CUBLAS_OP_T, n, sides, factors, n, pivots, solutions, n, &refused, systems.batch));
    return;
  }
  check(for_real<Real>(GS_CUSOLVER(cusolverDnSpotrfBatched), GS_CUSOLVER(cusolverDnDpotrfBatched))(
      gpu.attached<Cusolver>(), CUBLAS_FILL_MODE_UPPER, n, factors, n, info, systems.batch));
  // cuSOLVER's own batched solve takes one right-hand side only.
  const Real one = 1;
  for (const cublasOperation_t operation : {CUBLAS_OP_T, CUBLAS_OP_N}) {
    check(for_real<Real>(GS_CUBLAS(cublasStrsmBatched), GS_CUBLAS(cublasDtrsmBatched))(
        cublas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, operation, CUBLAS_DIAG_NON_UNIT, n, sides, &one,
        factors, n, solutions, n, systems.batch));
  }
}

template <class Real>
void solve_in_turn(runtime::Gpu& gpu, const Systems& systems, int* info) {
  runtime::Scratch scratch(gpu);
  const Cusolver& solver = gpu.attached<Cusolver>();
  const std::int64_t n = systems.n;
  const cudaDataType type = data_type(systems.element);
  constexpr cublasFillMode_t upper = CUBLAS_FILL_MODE_UPPER;
  auto* a = static_cast<Real*>(systems.factors);
  auto* b = static_cast<Real*>(systems.solutions);
  std::size_t bytes = 0;
  std::size_t host_bytes = 0;
  check(systems.cholesky ? GS_CUSOLVER(cusolverDnXpotrf_bufferSize)(solver, solver.options, upper, n, type, a,
                                                                    n, type, &bytes, &host_bytes)
                         : GS_CUSOLVER(cusolverDnXgetrf_bufferSize)(solver, solver.options, n, n, type, a, n,
                                                                    type, &bytes, &host_bytes));
  void* work = scratch.take<std::byte>(bytes);
  std::vector<std::byte> host_work(host_bytes);
  auto* pivots = scratch.take<std::int64_t>(n);
  int* refused = scratch.take<int>(1);
  for (int matrix = 0; matrix < systems.batch; ++matrix, a += n * n, b += n * systems.right_sides) {
    if (systems.cholesky) {
      check(GS_CUSOLVER(cusolverDnXpotrf)(solver, solver.options, upper, n, type, a, n, type, work, bytes,
                                          host_work.data(), host_bytes, info + matrix));
      check(GS_CUSOLVER(cusolverDnXpotrs)(solver, solver.options, upper, n, systems.right_sides, type, a, n,
                                          type, b, n, refused));
    } else {
      check(GS_CUSOLVER(cusolverDnXgetrf)(solver, solver.options, n, n, type, a, n, pivots, type, work, bytes,
                                          host_work.data(), host_bytes, info + matrix));
      check(GS_CUSOLVER(cusolverDnXgetrs)(solver, solver.options, CUBLAS_OP_T, n, systems.right_sides, type,
                                          a, n, pivots, type, b, n, refused));
    }
  }
  if (host_bytes > 0) gpu.wait();
}

/// A matrix, with the plan and the work array that cuSPARSE made for it.
struct PreparedMatrix {
  Owned<cusparseSpMatDescr_t> matrix;
  runtime::Buffer work;
};

}  // namespace

void gemm_on_gpu(runtime::Gpu& gpu, const Gemm& gemm) {
  with_real(gemm.element, [&]<class Real>() {
    const auto alpha = static_cast<Real>(gemm.alpha);
    const auto beta = static_cast<Real>(gemm.beta);
    const cudaDataType type = data_type(gemm.element);
    const cublasComputeType_t single = gemm.tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    check(GS_CUBLAS(cublasGemmStridedBatchedEx_64)(
        gpu.attached<Cublas>(), gemm.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
        gemm.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, gemm.m, gemm.n, gemm.k, &alpha, gemm.a.data, type,
        gemm.a.leading, gemm.a.stride, gemm.b.data, type, gemm.b.leading, gemm.b.stride, &beta, gemm.c, type,
        gemm.m, std::int64_t{gemm.m} * gemm.n, gemm.batch, sizeof(Real) == 4 ? single : CUBLAS_COMPUTE_64F,
        CUBLAS_GEMM_DEFAULT));
  });
}

int solve_on_gpu(runtime::Gpu& gpu, const Systems& systems) {
  runtime::Scratch scratch(gpu);
  int* info = scratch.take<int>(systems.batch);
  int* failed = scratch.upload(std::span(&systems.batch, 1));
  with_real(systems.element, [&]<class Real>() {
    // The batched routines give a matrix one block, so a few large ones would leave the card idle.
    const bool together = systems.n <= 64 || systems.n <= 32 * std::int64_t{systems.batch};
    (together ? solve_together<Real> : solve_in_turn<Real>)(gpu, systems, info);
    gpu.launch("checking pivots", pivot_kernel<Real>,
               {runtime::blocks_for(std::int64_t{systems.batch} * systems.n, threads), threads}, systems,
               info, failed);
  });
  return gpu.download(failed);
}

void multiply_on_gpu(runtime::Gpu& gpu, SparseMatrix::Storage& matrix, const void* x, void* y, double alpha,
                     double beta) {
  const cudaDataType type = data_type(matrix.values.element);
  const Owned<cusparseConstDnVecDescr_t> in(GS_CUSPARSE(cusparseCreateConstDnVec),
                                            GS_CUSPARSE(cusparseDestroyDnVec), matrix.columns, x, type);
  const Owned<cusparseDnVecDescr_t> out(GS_CUSPARSE(cusparseCreateDnVec), GS_CUSPARSE(cusparseDestroyDnVec),
                                        matrix.rows, y, type);
  const auto call = [&](auto function, const PreparedMatrix& prepared, auto last) {
    with_real(matrix.values.element, [&]<class Real>() {
      const std::array<Real, 2> scales{static_cast<Real>(alpha), static_cast<Real>(beta)};
      // The second algorithm is the one that gives the same bits in every run.
      check(function(gpu.attached<Cusparse>(), CUSPARSE_OPERATION_NON_TRANSPOSE, scales.data(),
                     prepared.matrix, in, &scales[1], out, type, CUSPARSE_SPMV_CSR_ALG2, last));
    });
  };
  if (!matrix.prepared) {
    const cusparseIndexType_t index =
        matrix.offsets.element == Element::i32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    PreparedMatrix prepared{{GS_CUSPARSE(cusparseCreateCsr), GS_CUSPARSE(cusparseDestroySpMat), matrix.rows,
                             matrix.columns, matrix.values.size(), matrix.offsets.data, matrix.indices.data,
                             matrix.values.data, index, index, CUSPARSE_INDEX_BASE_ZERO, type},
                            {}};
    std::size_t bytes = 0;
    call(GS_CUSPARSE(cusparseSpMV_bufferSize), prepared, &bytes);
    prepared.work = runtime::Buffer(std::max<std::size_t>(bytes, 1));
#if CUSPARSE_VERSION >= 12300
    call(GS_CUSPARSE(cusparseSpMV_preprocess), prepared, prepared.work.data());
#endif
    matrix.prepared = std::make_shared<PreparedMatrix>(std::move(prepared));
  }
  const auto& prepared = *static_cast<const PreparedMatrix*>(matrix.prepared.get());
  call(GS_CUSPARSE(cusparseSpMV), prepared, prepared.work.data());
}

}  // namespace gridstride::linalg
