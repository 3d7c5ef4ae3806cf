#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace gridstride {

namespace runtime {
struct Resources;
}

/// Returns the library's version, such as "0.1.0".
std::string_view version();

struct ContextOptions {
  /// The device: "auto" (a usable GPU, else the CPU), "cpu", "gpu" or "gpu:N". A list such as "gpu:0,1" makes
  /// each GPU a rank (see ranks.hpp), and work that cannot be divided runs on the first.
  std::string device = "auto";
  /// The number of CPU threads. 0 means OpenMP's default, which is one for each core.
  int threads = 0;
  /// The SIMD instruction set: "auto" (the widest that the CPU has), "sse2", "avx2", "avx512" or "neon".
  std::string instruction_set = "auto";
  /// Makes each process of MPI_COMM_WORLD a rank, and starts MPI if the program has not. The ranks on a node
  /// take its GPUs (or the listed ones) round-robin, and share its cores.
  bool mpi = false;
};

/// The device that solvers run on, with the stream and scratch memory that they reuse between calls.
/// A context serves one call at a time; separate contexts are independent.
class Context {
 public:
  /// Throws InputError for a malformed option, and RunError if the machine lacks what was asked for.
  explicit Context(const ContextOptions& options);
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  static Context best();
  static Context cpu(int threads = 0);
  static Context gpu(int index = 0);

  /// Returns "cpu", "gpu:N", or a list such as "gpu:0,1".
  [[nodiscard]] std::string device() const;
  /// Returns a text for display: the GPU's name, or the CPU's instruction set and thread count.
  [[nodiscard]] std::string description() const;
  /// These return the number of ranks and this context's rank, which is 0 for a list of devices.
  [[nodiscard]] int ranks() const;
  [[nodiscard]] int rank() const;

  /// Returns when all work given to this context has ended. Throws RunError if a kernel failed.
  void wait();
  /// Returns the cudaStream_t that the work runs on, so that you can order yours with it, or null on a CPU.
  [[nodiscard]] void* stream() const;

  /// Returns the context's internal state. Only the library's own solvers should use it.
  [[nodiscard]] runtime::Resources& resources() { return *resources_; }

 private:
  std::unique_ptr<runtime::Resources> resources_;
};

}  // namespace gridstride
