#include <array>
#include <cstring>

#include "runtime/events.hpp"
#include "runtime/streaming.hpp"
#include "runtime/threads.hpp"

namespace gridstride::runtime {
namespace {

struct Slot {
  std::shared_ptr<std::byte> pinned;
  std::size_t pinned_bytes = 0;
  std::byte* device = nullptr;
  /// The event that marks the end of the latest operation on this slot's piece.
  Event done;
};

/// The upload and download streams and their buffers. A card keeps them between calls, as pinning is slow.
struct Pipeline {
  explicit Pipeline(const Gpu& gpu) : up(gpu.index()), down(gpu.index()) {}

  Gpu up;
  Gpu down;
  std::array<Slot, 3> slots;
};

void copy_on_host(int threads, std::byte* to, const std::byte* from, std::size_t bytes) {
  share_out(threads, static_cast<std::int64_t>(bytes), 1 << 18, [=](std::int64_t begin, std::int64_t end) {
    std::memcpy(to + begin, from + begin, end - begin);
  });
}

}  // namespace

std::size_t piece_bytes(Gpu& gpu) {
  return std::min(std::size_t{16} << 20U, gpu.limits().scratch_bytes / 32);
}

void stream_through(Gpu& gpu, int threads, std::span<const Piece> pieces,
                    const std::function<void(std::size_t, const void*, void*)>& compute) {
  Scratch scratch(gpu);
  auto& [up, down, slots] = gpu.attached<Pipeline>();
  std::size_t half = 0;
  for (const Piece& piece : pieces) half = std::max({half, piece.input.size(), piece.output.size()});
  half += 256 - (half % 256);
  gpu.wait();  // earlier work may still use this scratch memory
  for (Slot& slot : slots) {
    if (2 * half > slot.pinned_bytes) {
      slot.pinned = allocate_pinned<std::byte>(2 * half);
      slot.pinned_bytes = 2 * half;
    }
    slot.device = scratch.take<std::byte>(2 * half);
  }
  try {
    for (std::size_t k = 0; k < pieces.size() + 2; ++k) {
      if (Slot& slot = slots[k % 3]; k < pieces.size()) {
        copy_on_host(threads, slot.pinned.get(), pieces[k].input.data(), pieces[k].input.size());
        up.copy(slot.device, slot.pinned.get(), pieces[k].input.size());
        slot.done.record(up.stream());
      }
      if (Slot& slot = slots[(k + 2) % 3]; k >= 1 && k <= pieces.size()) {
        slot.done.hold(gpu.stream());
        compute(k - 1, slot.device, slot.device + half);
        slot.done.record(gpu.stream());
        slot.done.hold(down.stream());
        down.copy(slot.pinned.get() + half, slot.device + half, pieces[k - 1].output.size());
        slot.done.record(down.stream());
      }
      if (Slot& slot = slots[(k + 1) % 3]; k >= 2) {
        slot.done.wait();
        copy_on_host(threads, pieces[k - 2].output.data(), slot.pinned.get() + half,
                     pieces[k - 2].output.size());
      }
    }
  } catch (...) {
    up.wait();  // before the scratch memory goes to other work
    down.wait();
    throw;
  }
}

}  // namespace gridstride::runtime
