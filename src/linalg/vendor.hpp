/// cuBLAS, cuSOLVER and cuSPARSE: their names, handles and errors. Only a build with CUDA compiles this.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <string>

#include "gridstride/array.hpp"
#include "gridstride/error.hpp"
#include "runtime/data_type.hpp"
#include "runtime/gpu.hpp"
#include "runtime/library.hpp"

#define GS_CUBLAS(function) GS_LOADED("libcublas.so." GS_QUOTE(CUBLAS_VER_MAJOR), function)
#define GS_CUSOLVER(function) GS_LOADED("libcusolver.so." GS_QUOTE(CUSOLVER_VER_MAJOR), function)
#define GS_CUSPARSE(function) GS_LOADED("libcusparse.so." GS_QUOTE(CUSPARSE_VER_MAJOR), function)

namespace gridstride::linalg {

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw RunError(std::string("cuBLAS failed: ") + GS_CUBLAS(cublasGetStatusString)(status));
}

inline void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw RunError("cuSOLVER failed with status " + std::to_string(status));
}

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw RunError(std::string("cuSPARSE failed: ") + GS_CUSPARSE(cusparseGetErrorString)(status));
}

/// One of a library's objects, with one owner.
template <class Handle>
class Owned {
 public:
  template <class Create, class Destroy, class... Arguments>
  Owned(Create create, Destroy destroy, Arguments... arguments) {
    Handle handle = nullptr;
    check(create(&handle, arguments...));
    handle_.reset(handle, destroy);
  }
  operator Handle() const { return handle_.get(); }

 private:
  std::shared_ptr<std::remove_pointer_t<Handle>> handle_;
};

// Each is for Gpu::attached(), and works on the card's stream.

struct Cublas : Owned<cublasHandle_t> {
  explicit Cublas(const runtime::Gpu& gpu) : Owned(GS_CUBLAS(cublasCreate), GS_CUBLAS(cublasDestroy)) {
    check(GS_CUBLAS(cublasSetStream)(*this, gpu.stream()));
  }
};

struct Cusolver : Owned<cusolverDnHandle_t> {
  explicit Cusolver(const runtime::Gpu& gpu)
      : Owned(GS_CUSOLVER(cusolverDnCreate), GS_CUSOLVER(cusolverDnDestroy)) {
    check(GS_CUSOLVER(cusolverDnSetStream)(*this, gpu.stream()));
  }
  Owned<cusolverDnParams_t> options{GS_CUSOLVER(cusolverDnCreateParams),
                                    GS_CUSOLVER(cusolverDnDestroyParams)};
};

struct Cusparse : Owned<cusparseHandle_t> {
  explicit Cusparse(const runtime::Gpu& gpu)
      : Owned(GS_CUSPARSE(cusparseCreate), GS_CUSPARSE(cusparseDestroy)) {
    check(GS_CUSPARSE(cusparseSetStream)(*this, gpu.stream()));
  }
};

using runtime::data_type;

}  // namespace gridstride::linalg
