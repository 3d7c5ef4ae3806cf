#include "runtime/ranks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <new>

#include "core/require.hpp"

namespace gridstride::runtime {
namespace {

/// Unwinds to the together() in which a rank failed. It is not an Error, so that no solver catches it.
struct Abandoned : std::exception {
  Abandoned(int depth, int source) : depth(depth), source(source) {}

  int depth;
  int source;
};

struct Complaint {
  bool bad_input = false;
  std::array<char, 4095> text{};
};

Complaint complaint_of(const std::exception_ptr& failure) {
  const auto made = [](bool bad_input, std::string_view message) {
    Complaint complaint{bad_input};
    message.copy(complaint.text.data(), complaint.text.size() - 1);
    return complaint;
  };
  try {
    std::rethrow_exception(failure);
  } catch (const InputError& error) {
    return made(true, error.what());
  } catch (const std::bad_alloc&) {
    return made(false, "out of memory");
  } catch (const std::exception& error) {
    return made(false, error.what());
  } catch (...) {
    return made(false, "an exception of unknown type");
  }
}

}  // namespace

Split Split::of(std::span<const std::int64_t> counts) {
  Split split;
  for (const std::int64_t count : counts) split.starts_.push_back(split.total() + count);
  return split;
}

Split Split::even(std::int64_t count, int parts) {
  std::vector counts(parts, count / parts);
  std::fill_n(counts.begin(), count % parts, (count / parts) + 1);
  return of(counts);
}

Split Split::all_to(int owner, std::int64_t count, int parts) {
  std::vector<std::int64_t> counts(parts);
  counts[owner] = count;
  return of(counts);
}

std::int64_t Split::largest() const {
  std::int64_t most = 0;
  for (int part = 0; part + 1 < std::ssize(starts_); ++part) most = std::max(most, (*this)[part].count);
  return most;
}

void Ranks::vote(Step step, std::int64_t size) {
  // The failure in the outermost together() takes priority, and among those, that of the lowest rank.
  const double failure =
      step == Step::failed ? -((static_cast<double>(depth_) * count()) + rank()) : -HUGE_VAL;
  const auto intent = static_cast<double>((8 * size) + static_cast<int>(step));
  std::array ballot{failure, intent, -intent};
  transport_->reduce(ballot, Reduction::max);
  if (std::isfinite(ballot[0])) {
    const auto first = static_cast<int>(-ballot[0]);
    throw Abandoned(first / count(), first % count());
  }
  if (ballot[1] != -ballot[2]) throw RunError("the ranks are out of step; each must have the same input");
}

void Ranks::together(const std::function<void()>& body) {
  if (alone()) {
    body();
    return;
  }
  ++depth_;
  const std::shared_ptr<void> leave(nullptr, [this](void*) { --depth_; });
  std::exception_ptr own;
  try {
    try {
      body();
      vote(Step::finished);
    } catch (const Abandoned&) {
      throw;
    } catch (...) {
      own = std::current_exception();
      vote(Step::failed);
    }
  } catch (const Abandoned& failure) {
    if (failure.depth < depth_) throw;
    spread_error(failure.source, own);
  }
}

void Ranks::spread_error(int source, const std::exception_ptr& own) {
  Complaint complaint = rank() == source ? complaint_of(own) : Complaint{};
  transport_->share(&complaint, sizeof(complaint), Split::all_to(source, 1, count()));
  if (source == 0 && leads()) std::rethrow_exception(own);
  const char* const text = complaint.text.data();
  const std::string message = source > 0 ? fmt::format("rank {}: {}", source, text) : text;
  if (complaint.bad_input) throw InputError(message);
  throw RunError(message);
}

void Ranks::reduce(std::span<double> values, Reduction reduction) {
  if (alone()) return;
  vote(reduction == Reduction::sum ? Step::sum : Step::max, std::ssize(values));
  transport_->reduce(values, reduction);
}

double Ranks::greatest(double value) {
  reduce({&value, 1}, Reduction::max);
  return value;
}

void Ranks::share(void* items, std::size_t item_bytes, const Split& split) {
  if (alone()) return;
  vote(Step::share, split.total() * static_cast<std::int64_t>(item_bytes));
  transport_->share(items, item_bytes, split);
}

void Ranks::exchange(const Blocks& sent, const Blocks& received) {
  if (alone()) {
    copy_block(sent.memory, sent.of_rank[0], received.memory, received.of_rank[0]);
    return;
  }
  vote(Step::exchange);
  transport_->exchange(sent, received);
}

void Ranks::require_same(std::size_t fingerprint, std::string_view complaint) {
  const std::vector all = gathered(fingerprint);
  const auto other = std::ranges::find_if(all, [&](std::size_t seen) { return seen != all[0]; });
  require(other == all.end(), "ranks 0 and {} {}", other - all.begin(), complaint);
}

ProgressCallback Ranks::agreed(const ProgressCallback& progress) {
  if (alone()) return progress ? ProgressCallback(std::cref(progress)) : nullptr;
  const bool calls = progress && calls_back();
  return [this, &progress, calls](std::int64_t done, std::int64_t total) {
    return !any(calls && !progress(done, total));
  };
}

void copy_block(const void* from, const Block& read, void* to, const Block& written) {
  for (std::int64_t line = 0; line < read.lines && read.width > 0; ++line) {
    std::copy_n(static_cast<const std::byte*>(from) + read.offset + (line * read.pitch), read.width,
                static_cast<std::byte*>(to) + written.offset + (line * written.pitch));
  }
}

}  // namespace gridstride::runtime
