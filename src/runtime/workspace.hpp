#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "gridstride/array.hpp"
#include "runtime/resources.hpp"

namespace gridstride::runtime {

class Scratch;

/// Zeros. Throws RunError if there is no room.
std::shared_ptr<void> allocate_on_host(std::size_t bytes);

/// The memory of one call, on the context's device: the caller's arrays, copied there if they are elsewhere,
/// and work arrays.
class Workspace {
 public:
  explicit Workspace(Resources& resources);
  explicit Workspace(Context& context) : Workspace(context.resources()) {}
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// Uninitialised.
  View take(Element element, const Shape& shape);
  /// A copy on the device, which outlasts `host`.
  template <class T>
  const T* keep(const std::vector<T>& host) {
    return static_cast<const T*>(keep_bytes(std::as_bytes(std::span(host))));
  }
  /// For a view on the device.
  void zero(const View& view) const;
  /// Whether the device can use the view in place.
  [[nodiscard]] bool holds(const ConstView& view) const;
  ConstView in(const ConstView& view);
  /// Its contents are not copied in, so all of it must be written.
  View out(const View& view);
  View in_out(const View& view);
  /// Copies outputs back. A call that throws before this leaves the host's arrays as they were.
  void finish();

  /// Calls `on_gpu(gpu)` or `on_cpu(resources)`. The first must be generic, so that a build without CUDA
  /// never instantiates it.
  template <class OnGpu, class OnCpu>
  // NOLINTNEXTLINE(modernize-use-nodiscard): most bodies return nothing
  auto choose([[maybe_unused]] const OnGpu& on_gpu, const OnCpu& on_cpu) const {
#if GRIDSTRIDE_CUDA
    if (resources_.gpu) return on_gpu(*resources_.gpu);
#endif
    return on_cpu(resources_);
  }

  /// choose(), then finish().
  template <class OnGpu, class OnCpu>
  void run(const OnGpu& on_gpu, const OnCpu& on_cpu) {
    choose(on_gpu, on_cpu);
    finish();
  }

 private:
  void* keep_bytes(std::span<const std::byte> host);

  Resources& resources_;
  std::shared_ptr<Scratch> scratch_;
  std::vector<std::shared_ptr<void>> host_arrays_;
  std::vector<std::pair<ConstView, View>> returns_;
  bool staged_ = false;
};

}  // namespace gridstride::runtime
