/// These functions order a context's work with that of your own cudaStream_t, without blocking the host. Null
/// means the default stream. On the CPU, where every call is synchronous, they do nothing.
#pragma once

#include "gridstride/context.hpp"

namespace gridstride {

/// The context's later work waits for what is on the stream now.
void run_after(Context& context, void* stream);
/// The stream's later work waits for what the context has been given so far.
void run_before(Context& context, void* stream);

}  // namespace gridstride
