#include "parallel/scatter.hpp"

#include "parallel/distributed/transposer.hpp"

namespace gridstride::parallel {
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

}  // namespace gridstride::parallel
