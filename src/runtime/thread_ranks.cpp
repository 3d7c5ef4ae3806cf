/// Ranks that are threads of one process. Each reads what it needs from the others' memory.

#include <algorithm>
#include <barrier>
#include <future>

#include "runtime/placement.hpp"
#include "runtime/ranks.hpp"
#include "runtime/resources.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride {
namespace runtime {
namespace {

struct Board {
  explicit Board(int count) : barrier(count), posted(count) {}

  std::barrier<> barrier;
  std::vector<const void*> posted;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(std::shared_ptr<Board> board, int own, std::shared_ptr<Gpu> gpu)
      : board_(std::move(board)), gpu_(std::move(gpu)) {
    rank = own;
    count = static_cast<int>(board_->posted.size());
  }

  void reduce(std::span<double> values, Reduction reduction) override {
    const std::vector own(values.begin(), values.end());
    read_all(own.data(), [&](int other, const double* theirs) {
      for (std::size_t k = 0; k < values.size(); ++k) {
        const double joined =
            reduction == Reduction::sum ? values[k] + theirs[k] : std::max(values[k], theirs[k]);
        values[k] = other == 0 ? theirs[k] : joined;
      }
    });
  }

  void share(void* items, std::size_t item_bytes, const Split& split) override {
    auto* const own = static_cast<std::byte*>(items);
    read_all(own, [&](int other, const std::byte* theirs) {
      const std::size_t offset = split[other].first * item_bytes;
      if (other != rank) std::copy_n(theirs + offset, split[other].count * item_bytes, own + offset);
    });
  }

  void exchange(const Blocks& sent, const Blocks& received) override {
    read_all(&sent, [&](int other, const Blocks* theirs) {
#if GRIDSTRIDE_CUDA
      if (gpu_) {
        copy_block(gpu_->stream(), theirs->memory, theirs->of_rank[rank], received.memory,
                   received.of_rank[other]);
        if (other + 1 == count) gpu_->wait();
        return;
      }
#endif
      copy_block(theirs->memory, theirs->of_rank[rank], received.memory, received.of_rank[other]);
    });
  }

 private:
  /// Calls read(rank, its pointer) for each rank in order. All threads leave together, even if one throws.
  template <class T, class Read>
  void read_all(const T* own, const Read& read) {
    board_->posted[rank] = own;
    board_->barrier.arrive_and_wait();
    try {
      for (int other = 0; other < count; ++other) read(other, static_cast<const T*>(board_->posted[other]));
    } catch (...) {
      board_->barrier.arrive_and_wait();
      throw;
    }
    board_->barrier.arrive_and_wait();
  }

  std::shared_ptr<Board> board_;
  std::shared_ptr<Gpu> gpu_;
};

/// Runs `body` on one rank and waits for its device, so that the caller may use what it wrote.
void take_part(Context& member, const std::function<void(Context&)>& body) {
  member.resources().ranks->together([&] {
#if GRIDSTRIDE_CUDA
    if (member.resources().gpu) member.resources().gpu->select();
#endif
    body(member);
    member.wait();
  });
}

}  // namespace

void make_thread_ranks(std::vector<Context>& thread_ranks) {
  const auto board = std::make_shared<Board>(thread_ranks.size());
  for (int rank = 0; rank < std::ssize(thread_ranks); ++rank) {
    Resources& own = thread_ranks[rank].resources();
    own.ranks = std::make_shared<Ranks>(std::make_unique<ThreadTransport>(board, rank, own.gpu));
#if GRIDSTRIDE_CUDA
    for (Context& other : thread_ranks) {
      if (own.gpu) own.gpu->reach(*other.resources().gpu);
    }
#endif
  }
}

}  // namespace runtime

Slab slab_of(const Context& context, std::int64_t count) {
  return runtime::Split::even(count_of({count}), context.ranks())[context.rank()];
}

void on_every_rank(Context& context, const std::function<void(Context&)>& body) {
  std::vector<Context>& thread_ranks = context.resources().thread_ranks;
  if (thread_ranks.empty()) {
    context.resources().ranks->together([&] { body(context); });
    return;
  }
  context.wait();  // the other ranks' streams may read what this context wrote
  // No thread starts until all exist. Otherwise they would wait forever for one that could not be created.
  std::vector<std::future<void>> threads;
  std::promise<void> all_made;
  const std::shared_future<void> start = all_made.get_future();
  for (std::size_t rank = 1; rank < thread_ranks.size(); ++rank) {
    threads.push_back(std::async(std::launch::async, [&member = thread_ranks[rank], &body, start] {
      start.get();
      runtime::take_part(member, body);
    }));
  }
  all_made.set_value();
  runtime::take_part(thread_ranks[0], body);  // this also throws any error from the other ranks
}

}  // namespace gridstride
