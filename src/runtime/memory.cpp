#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "core/require.hpp"
#include "core/views.hpp"
#include "runtime/workspace.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride {
namespace {

/// Copies bytes. On a GPU the copy is only queued on the stream.
void transfer([[maybe_unused]] runtime::Resources& resources, const void* from, void* to, std::size_t bytes) {
  if (bytes == 0 || from == to) return;
#if GRIDSTRIDE_CUDA
  if (resources.gpu) {
    resources.gpu->copy(to, from, bytes);
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace

void runtime::prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
}

std::shared_ptr<void> runtime::allocate_on_host(std::size_t bytes) {
  constexpr std::size_t alignment = 256;  // as on a GPU
  std::size_t room = std::max(bytes + alignment, bytes);
  std::shared_ptr<void> memory(std::calloc(room, 1), std::free);
  if (!memory) throw RunError(fmt::format("out of memory: cannot allocate {} bytes", bytes));
  void* start = memory.get();
  std::align(alignment, bytes, start, room);
  prefer_huge_pages(start, bytes);
  return {memory, start};
}

std::shared_ptr<void> detail::allocate([[maybe_unused]] Context& context, std::int64_t count,
                                       std::size_t element_bytes) {
  std::size_t bytes = 0;
  require(!__builtin_mul_overflow(count, element_bytes, &bytes), "an array of {} elements is too large",
          count);
#if GRIDSTRIDE_CUDA
  if (const auto& gpu = context.resources().gpu) {
    gpu->select();
    const auto buffer = std::make_shared<runtime::Buffer>(std::max<std::size_t>(bytes, 1));
    gpu->zero(static_cast<std::byte*>(buffer->data()), bytes);
    return {buffer, buffer->data()};
  }
#endif
  return runtime::allocate_on_host(bytes);
}

void detail::copy_bytes(Context& context, const void* from, void* to, std::size_t bytes, bool involves_gpu) {
  runtime::Workspace work(context);
  const auto size = static_cast<std::int64_t>(bytes);
  const bool stays =
      work.holds({from, Element::u8, {size}, involves_gpu}) && work.holds({to, Element::u8, {size}});
  transfer(context.resources(), from, to, bytes);
  if (!stays) context.wait();
}

void copy(Context& context, const ConstView& from, const View& to) {
  require_list("the copy", to, from.element, from.size());
  require_apart_or_same("the copy", to, from);
  detail::copy_bytes(context, from.data, to.data, from.bytes(), from.on_gpu || to.on_gpu);
}

namespace runtime {

Workspace::Workspace(Resources& resources) : resources_(resources) {
#if GRIDSTRIDE_CUDA
  if (resources_.gpu) scratch_ = std::make_shared<Scratch>(*resources_.gpu);
#endif
}

Workspace::~Workspace() = default;

View Workspace::take(Element element, const Shape& shape) {
  const std::size_t bytes = count_of(shape) * size_of(element);
#if GRIDSTRIDE_CUDA
  if (scratch_) return {scratch_->take<std::byte>(bytes), element, shape, true};
#endif
  return {host_arrays_.emplace_back(allocate_on_host(bytes)).get(), element, shape};
}

void* Workspace::keep_bytes(std::span<const std::byte> host) {
  void* own = take(Element::u8, {std::ssize(host)}).data;
  transfer(resources_, host.data(), own, host.size());
  return own;
}

void Workspace::zero(const View& view) const {
  choose([&](auto& gpu) { gpu.zero(view.as<std::byte>(), view.bytes()); },
         [&](auto&) { std::fill_n(view.as<std::byte>(), view.bytes(), std::byte{}); });
}

bool Workspace::holds(const ConstView& view) const {
  if (view.size() == 0) return true;
  require(view.data != nullptr, "an array has elements but a null pointer");
#if GRIDSTRIDE_CUDA
  if (resources_.gpu) return resources_.gpu->holds(view.data);
#endif
  require(!view.on_gpu, "an array is on a GPU, and this context runs on the CPU");
  return true;
}

ConstView Workspace::in(const ConstView& view) {
  if (holds(view)) return view;
  staged_ = true;
  const View staged = take(view.element, view.shape);
  transfer(resources_, view.data, staged.data, view.bytes());
  return staged;
}

View Workspace::out(const View& view) {
  if (holds(view)) return view;
  staged_ = true;
  View staged = take(view.element, view.shape);
  returns_.emplace_back(staged, view);
  return staged;
}

View Workspace::in_out(const View& view) {
  View staged = out(view);
  transfer(resources_, view.data, staged.data, view.bytes());
  return staged;
}

void Workspace::finish() {
  for (const auto& [staged, view] : std::exchange(returns_, {}))
    transfer(resources_, staged.data, view.data, view.bytes());
#if GRIDSTRIDE_CUDA
  if (std::exchange(staged_, false)) resources_.gpu->wait();
#endif
}

}  // namespace runtime
}  // namespace gridstride
