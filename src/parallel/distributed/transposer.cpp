#include "parallel/distributed/transposer.hpp"

#include "core/require.hpp"
#include "core/views.hpp"
#include "gridstride/parallel.hpp"
#include "runtime/trace.hpp"
#include "runtime/workspace.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride {
namespace parallel {
namespace {

/// Returns a Transposer that works in host memory, so that no GPU needs room for the whole array.
Transposer on_host(runtime::Ranks& ranks, const ConstView& whole, const runtime::Split& split) {
  return {ranks,
          nullptr,
          {runtime::Split::all_to(0, whole.shape[0], ranks.count()), split,
           whole.shape[2] * static_cast<std::int64_t>(size_of(whole.element))}};
}

/// Allocates a host buffer of the view's size if the view is on a GPU, and otherwise returns null.
std::shared_ptr<void> stand_in(Context& context, const ConstView& view) {
  const bool on_gpu = runtime::Workspace(context).holds(view) && context.stream() != nullptr;
  return on_gpu ? runtime::allocate_on_host(view.bytes()) : nullptr;
}

}  // namespace

Transposer::Transposer(runtime::Ranks& ranks, runtime::Gpu* gpu, SlabLayout layout)
    : route(ranks.route()), ranks_(ranks), gpu_(gpu), layout_(std::move(layout)) {
  if (layout_.pitch_by_rows == 0) layout_.pitch_by_rows = layout_.columns.total();
  if (layout_.pitch_by_columns == 0) layout_.pitch_by_columns = layout_.columns[ranks.rank()].count;
}

void Transposer::to_columns(const void* by_rows, void* by_columns, const Hook& make) const {
  run({by_rows, by_columns, true, make, {}});
}

void Transposer::to_rows(const void* by_columns, void* by_rows, const Hook& use) const {
  run({by_columns, by_rows, false, {}, use});
}

Transposer::Piece Transposer::piece(const Move& move, std::int64_t number, std::int64_t pieces) const {
  const auto& [rows, columns, element_bytes, depth, pitch_by_rows, pitch_by_columns] = layout_;
  const auto part_of = [&](Slab slab) {
    const std::int64_t first = slab.count * number / pieces;
    return Slab{first, (slab.count * (number + 1) / pieces) - first};
  };
  const Slab own = part_of(layout_.rows[ranks_.rank()]);
  std::vector<runtime::Block> by_rows;
  std::vector<runtime::Block> by_columns;
  for (int other = 0; other < ranks_.count(); ++other) {
    const Slab theirs = part_of(rows[other]);
    by_rows.push_back({.offset = ((own.first * depth * pitch_by_rows) + columns[other].first) * element_bytes,
                       .width = columns[other].count * element_bytes,
                       .lines = own.count * depth,
                       .pitch = pitch_by_rows * element_bytes});
    by_columns.push_back(
        {.offset = (rows[other].first + theirs.first) * depth * pitch_by_columns * element_bytes,
         .width = columns[ranks_.rank()].count * element_bytes,
         .lines = theirs.count * depth,
         .pitch = pitch_by_columns * element_bytes});
  }
  if (!move.to_columns) std::swap(by_rows, by_columns);
  // NOLINTNEXTLINE(*-const-cast): a transport only reads what it sends
  return {own, {const_cast<void*>(move.from), std::move(by_rows)}, {move.to, std::move(by_columns)}};
}

void Transposer::run(const Move& move) const {
  const runtime::TraceRange range("exchanging slabs");
#if GRIDSTRIDE_CUDA
  if (gpu_ != nullptr && (route != runtime::Route::direct || ranks_.alone())) {
    run_in_pieces(move);
    return;
  }
#endif
  const Piece all = piece(move, 0, 1);
  if (move.make && all.own_rows.count > 0) move.make(all.own_rows);
#if GRIDSTRIDE_CUDA
  if (gpu_ != nullptr) gpu_->wait();
#endif
  ranks_.exchange(all.sent, all.received);
  if (move.use && all.own_rows.count > 0) move.use(all.own_rows);
}

ConstView scatter(Context& context, runtime::Workspace& work, const ConstView& whole,
                  const runtime::Split& split) {
  runtime::Ranks& ranks = *context.resources().ranks;
  if (ranks.alone()) return work.in(whole);
  const View own = work.take(whole.element, {whole.shape[0], split[ranks.rank()].count, whole.shape[2]});
  const auto from = ranks.leads() ? stand_in(context, whole) : nullptr;
  const auto to = stand_in(context, own);
  if (from) copy(context, whole, {from.get(), whole.element, whole.shape});
  on_host(ranks, whole, split).to_columns(from ? from.get() : whole.data, to ? to.get() : own.data);
  if (to) copy(context, {to.get(), own.element, own.shape}, own);
  return own;
}

void gather(Context& context, const ConstView& own, const View& whole, const runtime::Split& split) {
  runtime::Ranks& ranks = *context.resources().ranks;
  if (ranks.alone()) {
    copy(context, own, whole);
    return;
  }
  const auto from = stand_in(context, own);
  const auto to = ranks.leads() ? stand_in(context, whole) : nullptr;
  if (from) copy(context, own, {from.get(), own.element, own.shape});
  on_host(ranks, whole, split).to_rows(from ? from.get() : own.data, to ? to.get() : whole.data);
  if (to) copy(context, {to.get(), whole.element, whole.shape}, whole);
}

}  // namespace parallel

void distributed_transpose(Context& context, const ConstView& from, const View& to) {
  const runtime::Resources& resources = context.resources();
  require(resources.thread_ranks.empty(),
          "on several devices, call distributed_transpose() inside on_every_rank()");
  runtime::Ranks& ranks = *resources.ranks;
  ranks.together([&] {
    require(from.rank() == 2 && to.rank() == 2, "slabs have two axes, not the shapes {} and {}",
            shape_text(from.shape), shape_text(to.shape));
    require_element("the transpose", to, {from.element});
    require_apart("the transpose", to, from);
    ranks.require_same(static_cast<std::size_t>(from.element), "have slabs of different types");
    const auto rows = runtime::Split::of(ranks.gathered(from.shape[0]));
    const auto columns = runtime::Split::of(ranks.gathered(to.shape[0]));
    require(from.shape[1] == columns.total() && to.shape[1] == rows.total(),
            "the slabs make a matrix of {} by {}, which those of shapes {} and {} do not fit", rows.total(),
            columns.total(), shape_text(from.shape), shape_text(to.shape));
    if (ranks.alone()) {
      transpose(context, from, to);
      return;
    }
    runtime::Workspace work(context);
    const View out = work.out(to);
    const View between = work.take(from.element, {rows.total(), to.shape[0]});
    parallel::Transposer(ranks, resources.gpu.get(),
                         {rows, columns, static_cast<std::int64_t>(size_of(from.element))})
        .to_columns(work.in(from).data, between.data);
    transpose(context, between, out);
    work.finish();
  });
}

}  // namespace gridstride
