#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace gridstride {

namespace runtime {
struct Resources;
}

/// The library's version, such as "0.1.0".
std::string_view version();

struct ContextOptions {
  /// "auto" (a usable GPU, else the CPU), "cpu", "gpu" or "gpu:N". A list such as "gpu:0,1" makes each a
  /// rank (ranks.hpp), and work that does not spread runs on the first.
  std::string device = "auto";
  /// CPU threads; 0 takes OpenMP's default, one a core.
  int threads = 0;
  /// "auto" (the widest that the CPU has), "sse2", "avx2" or "avx512".
  std::string instruction_set = "auto";
  /// Makes each process of MPI_COMM_WORLD a rank, and starts MPI unless the program has. The ranks of a node
  /// take its GPUs, or those listed, in turn, and share its cores.
  bool mpi = false;
};

/// Where solvers run, and the stream and scratch memory that they reuse between calls.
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

  /// "cpu", "gpu:N", or a list such as "gpu:0,1".
  [[nodiscard]] std::string device() const;
  /// For people: the GPU's name, or the CPU's instruction set and thread count.
  [[nodiscard]] std::string description() const;
  /// The number of ranks, and which this is. A list of devices answers as its first.
  [[nodiscard]] int ranks() const;
  [[nodiscard]] int rank() const;

  /// Returns when all work given to this context has ended. Throws RunError if a kernel failed.
  void wait();
  /// The cudaStream_t that the work runs on, for ordering your own with it. Null on the CPU.
  [[nodiscard]] void* stream() const;

  /// For the library's own solvers.
  [[nodiscard]] runtime::Resources& resources() { return *resources_; }

 private:
  std::unique_ptr<runtime::Resources> resources_;
};

}  // namespace gridstride
