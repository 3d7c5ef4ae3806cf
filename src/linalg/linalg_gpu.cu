#include "core/views.hpp"
#include "linalg/backends.hpp"
#include "linalg/vendor.hpp"

namespace gridstride::linalg {
namespace {

constexpr int threads = 256;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
using runtime::for_real;

template <class Real>
__global__ void point_kernel(Real* first, std::int64_t stride, int count, Real** pointers) {
  const std::int64_t k = (std::int64_t{blockIdx.x} * threads) + threadIdx.x;
  if (k < count) pointers[k] = first + (k * stride);
}

/// Returns whether to use the batched routines. With one block per matrix, a few large ones idle the card.
bool go_together(const Factors& factors) {
  return factors.n <= 64 || factors.n <= 32 * std::int64_t{factors.batch};
}

template <class Real>
struct Together {
  runtime::Gpu& gpu;
  const Factors& factors;
  runtime::Scratch scratch{gpu};
  int n = factors.n;
  int* pivots = static_cast<int*>(factors.pivots);
  Real** a = point_to(factors.data, n);

  Real** point_to(void* first, std::int64_t columns) {
    Real** pointers = scratch.take<Real*>(factors.batch);
    gpu.launch("listing matrices", point_kernel<Real>, {runtime::blocks_for(factors.batch, threads), threads},
               static_cast<Real*>(first), columns * n, factors.batch, pointers);
    return pointers;
  }

  void factor() {
    if (factors.cholesky) {
      check(for_real<Real>(GS_CUSOLVER(cusolverDnSpotrfBatched), GS_CUSOLVER(cusolverDnDpotrfBatched))(
          gpu.attached<Cusolver>(), lower, n, a, n, factors.info, factors.batch));
    } else {
      check(for_real<Real>(GS_CUBLAS(cublasSgetrfBatched), GS_CUBLAS(cublasDgetrfBatched))(
          gpu.attached<Cublas>(), n, a, n, pivots, factors.info, factors.batch));
    }
  }

  void substitute(void* sides, int count) {
    const Cublas& cublas = gpu.attached<Cublas>();
    Real** b = point_to(sides, count);
    if (!factors.cholesky) {
      int refused = 0;
      check(for_real<Real>(GS_CUBLAS(cublasSgetrsBatched), GS_CUBLAS(cublasDgetrsBatched))(
          cublas, CUBLAS_OP_T, n, count, a, n, pivots, b, n, &refused, factors.batch));
      return;
    }
    // cuSOLVER's own batched solve takes one right-hand side only.
    const Real one = 1;
    for (const cublasOperation_t operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
      check(for_real<Real>(GS_CUBLAS(cublasStrsmBatched), GS_CUBLAS(cublasDtrsmBatched))(
          cublas, CUBLAS_SIDE_LEFT, lower, operation, CUBLAS_DIAG_NON_UNIT, n, count, &one, a, n, b, n,
          factors.batch));
    }
  }
};

template <class Real>
struct InTurn {
  runtime::Gpu& gpu;
  const Factors& factors;
  runtime::Scratch scratch{gpu};
  const Cusolver& solver = gpu.attached<Cusolver>();
  std::int64_t n = factors.n;
  cudaDataType type = data_type(factors.element);
  Real* a = static_cast<Real*>(factors.data);
  std::int64_t* pivots = static_cast<std::int64_t*>(factors.pivots);

  void factor() {
    std::size_t bytes = 0;
    std::size_t host_bytes = 0;
    check(factors.cholesky ? GS_CUSOLVER(cusolverDnXpotrf_bufferSize)(solver, solver.options, lower, n, type,
                                                                      a, n, type, &bytes, &host_bytes)
                           : GS_CUSOLVER(cusolverDnXgetrf_bufferSize)(solver, solver.options, n, n, type, a,
                                                                      n, type, &bytes, &host_bytes));
    void* work = scratch.take<std::byte>(bytes);
    std::vector<std::byte> host_work(host_bytes);
    for (int matrix = 0; matrix < factors.batch; ++matrix, a += n * n, pivots += n) {
      int* info = factors.info + matrix;
      check(factors.cholesky
                ? GS_CUSOLVER(cusolverDnXpotrf)(solver, solver.options, lower, n, type, a, n, type, work,
                                                bytes, host_work.data(), host_bytes, info)
                : GS_CUSOLVER(cusolverDnXgetrf)(solver, solver.options, n, n, type, a, n, pivots, type, work,
                                                bytes, host_work.data(), host_bytes, info));
    }
    if (host_bytes > 0) gpu.wait();
  }

  void substitute(void* sides, int count) {
    int* refused = scratch.take<int>(1);
    auto* b = static_cast<Real*>(sides);
    for (int matrix = 0; matrix < factors.batch; ++matrix, a += n * n, pivots += n, b += n * count) {
      check(factors.cholesky ? GS_CUSOLVER(cusolverDnXpotrs)(solver, solver.options, lower, n, count, type, a,
                                                             n, type, b, n, refused)
                             : GS_CUSOLVER(cusolverDnXgetrs)(solver, solver.options, CUBLAS_OP_T, n, count,
                                                             type, a, n, pivots, type, b, n, refused));
    }
  }
};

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

void factor_on_gpu(runtime::Gpu& gpu, const Factors& factors) {
  with_real(factors.element, [&]<class Real>() {
    go_together(factors) ? Together<Real>{gpu, factors}.factor() : InTurn<Real>{gpu, factors}.factor();
  });
}

void substitute_on_gpu(runtime::Gpu& gpu, const Factors& factors, void* sides, int count) {
  with_real(factors.element, [&]<class Real>() {
    go_together(factors) ? Together<Real>{gpu, factors}.substitute(sides, count)
                         : InTurn<Real>{gpu, factors}.substitute(sides, count);
  });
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
      // CUSPARSE_SPMV_CSR_ALG2 is the algorithm that gives the same bits in every run.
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
