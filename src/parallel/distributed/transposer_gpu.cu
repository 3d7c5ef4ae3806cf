/// On a GPU the exchange is pipelined. While the host exchanges one piece, the card produces and sends the
/// next, and receives and uses the previous one. Copies on separate streams pack the blocks, without kernels.
#include "gridstride/device/detail/portable.hpp"
#include "parallel/distributed/transposer.hpp"
#include "runtime/events.hpp"

namespace gridstride::parallel {
namespace {

using runtime::Block;
using runtime::Blocks;

/// A staging buffer that holds one piece, packed without gaps, on its way out or in.
class Bay {
 public:
  /// Makes room for the blocks and returns their packed layout. This rank's own block is left out.
  Blocks room_for(const Blocks& side, int own, bool on_device) {
    Blocks packed;
    std::int64_t bytes = 0;
    for (const Block& block : side.of_rank) {
      const std::int64_t lines = std::ssize(packed.of_rank) == own ? 0 : block.lines;
      bytes += packed.of_rank.emplace_back(Block{bytes, block.width, lines, block.width}).bytes();
    }
    if (bytes > bytes_ || on_device != on_device_) {
      memory_.reset();
      bytes_ = 0;
      if (on_device) {
        const auto buffer = std::make_shared<runtime::Buffer>(bytes + 1);
        memory_ = {buffer, buffer->data()};
      } else {
        memory_ = runtime::allocate_pinned<std::byte>(bytes + 1);
      }
      bytes_ = bytes;
      on_device_ = on_device;
    }
    packed.memory = memory_.get();
    return packed;
  }

  /// The event that marks the end of the last copy to or from this buffer.
  runtime::Event copied;

 private:
  std::shared_ptr<void> memory_;
  std::int64_t bytes_ = 0;
  bool on_device_ = false;
};

struct Dock {
  explicit Dock(runtime::Gpu& /*gpu*/) {}

  std::shared_ptr<CUstream_st> outward = runtime::make_stream(cudaStreamNonBlocking);
  std::shared_ptr<CUstream_st> inward = runtime::make_stream(cudaStreamNonBlocking);
  runtime::Event computed;
  std::array<Bay, 2> out;
  std::array<Bay, 2> in;
};

void copy_blocks(cudaStream_t stream, const Blocks& from, const Blocks& to, int own) {
  for (int other = 0; other < std::ssize(from.of_rank); ++other) {
    if (other != own) copy_block(stream, from.memory, from.of_rank[other], to.memory, to.of_rank[other]);
  }
}

}  // namespace

void Transposer::run_in_pieces(const Move& move) const {
  gpu_->select();
  Dock& dock = gpu_->attached<Dock>();
  const int own = ranks_.rank();
  const bool on_device = route == runtime::Route::packed;
  // Eight pieces hide most of the pipeline's fill and drain. More are used only to bound the buffers.
  const std::int64_t bytes = layout_.depth * layout_.element_bytes *
                             std::max(layout_.rows.largest() * layout_.columns.total(),
                                      layout_.rows.total() * layout_.columns.largest());
  const std::int64_t wanted =
      std::max(std::min<std::int64_t>(bytes / piece_bytes, 8), divide_up(bytes, 16 * piece_bytes));
  const std::int64_t pieces = std::max<std::int64_t>(std::min(wanted, layout_.rows.largest()), 1);

  const auto send_off = [&](std::int64_t number) {
    const Piece part = piece(move, number, pieces);
    if (move.make && part.own_rows.count > 0) move.make(part.own_rows);
    if (move.make || number == 0) {
      dock.computed.record(gpu_->stream());
      dock.computed.hold(dock.outward.get());
    }
    if (number == 0) dock.computed.hold(dock.inward.get());
    copy_block(gpu_->stream(), move.from, part.sent.of_rank[own], move.to, part.received.of_rank[own]);
    Bay& bay = dock.out[number % 2];
    Blocks packed = bay.room_for(part.sent, own, on_device);
    copy_blocks(dock.outward.get(), part.sent, packed, own);
    bay.copied.record(dock.outward.get());
    return packed;
  };
  Blocks next = send_off(0);
  for (std::int64_t number = 0; number < pieces; ++number) {
    const Blocks sent = std::exchange(next, number + 1 < pieces ? send_off(number + 1) : Blocks{});
    const Piece part = piece(move, number, pieces);
    Bay& bay = dock.in[number % 2];
    bay.copied.wait();
    dock.out[number % 2].copied.wait();
    const Blocks received = bay.room_for(part.received, own, on_device);
    ranks_.exchange(sent, received);
    copy_blocks(dock.inward.get(), received, part.received, own);
    bay.copied.record(dock.inward.get());
    if (move.use || number + 1 == pieces) bay.copied.hold(gpu_->stream());
    if (move.use && part.own_rows.count > 0) move.use(part.own_rows);
  }
}

}  // namespace gridstride::parallel
