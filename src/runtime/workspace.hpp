#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "gridstride/array.hpp"
#include "runtime/resources.hpp"

namespace gridstride::runtime {

class Scratch;

/// Allocates zeroed host memory. Throws RunError if there is not enough.
std::shared_ptr<void> allocate_on_host(std::size_t bytes);
/// Small pages make the first touch of a large array several times slower than any pass over it.
void prefer_huge_pages(void* start, std::size_t bytes);

/// The memory of one call, on the context's device: the caller's arrays, copied there if they are elsewhere,
/// and work arrays.
class Workspace {
 public:
  explicit Workspace(Resources& resources);
  explicit Workspace(Context& context) : Workspace(context.resources()) {}
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// Returns a work array on the device. Its contents are unspecified.
  View take(Element element, const Shape& shape);
  /// Returns a device copy of `host`, which lasts as long as the workspace.
  template <class T>
  const T* keep(const std::vector<T>& host) {
    return static_cast<const T*>(keep_bytes(std::as_bytes(std::span(host))));
  }
  /// Fills a view with zeros. The view must be on the device.
  void zero(const View& view) const;
  /// Returns whether the device can use the view in place.
  [[nodiscard]] bool holds(const ConstView& view) const;
  ConstView in(const ConstView& view);
  /// Returns a device view for an output. Its contents are not copied in, so all of it must be written.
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

  /// Calls choose(), and then finish().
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
