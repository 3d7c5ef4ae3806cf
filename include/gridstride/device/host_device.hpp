#pragma once

/// Marks a lambda or function that is to run on both devices.
#ifdef __CUDACC__
#define GRIDSTRIDE_HOST_DEVICE __host__ __device__
#else
#define GRIDSTRIDE_HOST_DEVICE
#endif

// nvcc and a host compiler make different functions of one template, which a linker must not merge.
#ifdef __CUDACC__
#define GS_COMPILER_NAMESPACE with_gpu
#else
#define GS_COMPILER_NAMESPACE without_gpu
#endif
