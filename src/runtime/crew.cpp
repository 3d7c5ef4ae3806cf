/// Ranks that are threads of one process. Each reads what it needs from the others' memory.
#include "runtime/crew.hpp"

#include <algorithm>
#include <barrier>
#include <future>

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
  /// Calls read(rank, what it posted) for each in order. None leaves until all have read, even if one throws.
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

/// Its work has ended when this returns, so that the caller may use what it wrote.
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

void form_crew(std::vector<Context>& crew) {
  const auto board = std::make_shared<Board>(crew.size());
  for (int rank = 0; rank < std::ssize(crew); ++rank) {
    Resources& own = crew[rank].resources();
    own.ranks = std::make_shared<Ranks>(std::make_unique<ThreadTransport>(board, rank, own.gpu));
#if GRIDSTRIDE_CUDA
    for (Context& other : crew) {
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
  std::vector<Context>& crew = context.resources().crew;
  if (crew.empty()) {
    context.resources().ranks->together([&] { body(context); });
    return;
  }
  context.wait();  // the others' streams may read what it wrote
  // The threads start only once all exist, since those that did would wait for one that could not be made.
  std::vector<std::future<void>> threads;
  std::promise<void> all_made;
  const std::shared_future<void> start = all_made.get_future();
  for (std::size_t rank = 1; rank < crew.size(); ++rank) {
    threads.push_back(std::async(std::launch::async, [&member = crew[rank], &body, start] {
      start.get();
      runtime::take_part(member, body);
    }));
  }
  all_made.set_value();
  runtime::take_part(crew[0], body);  // it throws whatever the others do
}

}  // namespace gridstride
