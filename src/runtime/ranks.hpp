#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>

#include "gridstride/simulation.hpp"
#include "runtime/transport.hpp"

namespace gridstride::runtime {

/// The ranks of a run, as one of them sees them.
///
/// Each collective operation begins with a vote, a small all-reduce that a failed rank joins from its
/// exception handler. So the others learn of a failure at their next collective, wherever that is, and no
/// message is left half sent. Collectives must be called inside together().
class Ranks {
 public:
  /// Without a transport there is only one rank, and the collectives cost nothing.
  explicit Ranks(std::unique_ptr<Transport> transport = {}) : transport_(std::move(transport)) {}

  [[nodiscard]] int rank() const { return transport_ ? transport_->rank : 0; }
  [[nodiscard]] int count() const { return transport_ ? transport_->count : 1; }
  [[nodiscard]] bool alone() const { return count() == 1; }
  /// Returns whether this is rank 0, which prints and holds the arrays that are not distributed.
  [[nodiscard]] bool leads() const { return rank() == 0; }
  [[nodiscard]] Route route() const { return transport_ ? transport_->route : Route::direct; }
  [[nodiscard]] Split split(std::int64_t items) const { return Split::even(items, count()); }

  /// If `body` throws on any rank, this throws the error of the lowest such rank on all. Calls may nest.
  void together(const std::function<void()>& body);

  void reduce(std::span<double> values, Reduction reduction);
  double greatest(double value);
  bool any(bool value) { return greatest(value ? 1 : 0) > 0; }
  /// Performs the all-gather of Transport::share(). There must be fewer than 2^31 items.
  void share(void* items, std::size_t item_bytes, const Split& split);
  void exchange(const Blocks& sent, const Blocks& received);

  /// Returns every rank's value, in rank order.
  template <class T>
  std::vector<T> gathered(const T& own) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(count(), own);
    share(all.data(), sizeof(T), split(count()));
    return all;
  }
  /// Gives every rank rank 0's items.
  template <class T>
  void broadcast(std::span<T> items) {
    static_assert(std::is_trivially_copyable_v<T>);
    share(items.data(), sizeof(T), Split::all_to(0, std::ssize(items), count()));
  }

  /// Throws InputError with `complaint` unless every rank has the same fingerprint.
  void require_same(std::size_t fingerprint, std::string_view complaint);
  /// Returns whether this rank calls the user's callbacks. All MPI processes do; among threads, only rank 0.
  [[nodiscard]] bool calls_back() const { return leads() || transport_->separate_processes; }
  /// Returns a callback that stops the work on all ranks if `progress` returns false on any of them.
  /// It refers to `progress`, which must outlive it.
  ProgressCallback agreed(const ProgressCallback& progress);

 private:
  enum class Step { failed, finished, sum, max, share, exchange };
  void vote(Step step, std::int64_t size = 0);
  [[noreturn]] void spread_error(int source, const std::exception_ptr& own);

  std::unique_ptr<Transport> transport_;
  /// The nesting depth of calls to together().
  int depth_ = 0;
};

/// Calls on_every_rank() for a body that returns a value, and returns the value from the caller's own rank.
template <class Body>
auto on_all_ranks(Context& context, const Body& body) {
  std::invoke_result_t<Body, Context&> result;
  on_every_rank(context, [&](Context& own) {
    auto found = body(own);
    if (own.rank() == context.rank()) result = std::move(found);
  });
  return result;
}

/// Works like on_all_ranks(), and records the context's devices and rank count in the result's `run`.
template <class Body>
auto run_on_all_ranks(Context& context, const Body& body) {
  auto result = on_all_ranks(context, body);
  if (result.run.device.empty()) result.run.device = context.device();
  result.run.ranks = context.ranks();
  return result;
}

}  // namespace gridstride::runtime
