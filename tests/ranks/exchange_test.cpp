#include <numeric>

#include "parallel/distributed/transposer.hpp"
#include "runtime/workspace.hpp"
#include "support/arrays.hpp"
#include "support/checks.hpp"
#include "support/teams.hpp"

namespace gridstride {
namespace {

using runtime::Route;
using runtime::Split;
using RanksExchange = testing::OnRanks;

/// Part of the matrix whose element is 1000 · row + column, or of its transpose.
template <class T>
std::vector<T> numbered(Slab down, Slab across, bool turned = false) {
  std::vector<T> values;
  for (std::int64_t row = down.first; row < down.end(); ++row) {
    for (std::int64_t column = across.first; column < across.end(); ++column)
      values.push_back(static_cast<T>(turned ? (1000 * column) + row : (1000 * row) + column));
  }
  return values;
}

template <class T>
void check_transpose(Context& own, const Split& rows, const Split& columns) {
  const Slab own_rows = rows[own.rank()];
  const Slab own_columns = columns[own.rank()];
  const std::vector from = numbered<T>(own_rows, {0, columns.total()});
  Array<T> to(own, {own_columns.count, rows.total()});
  distributed_transpose(own, {from.data(), {own_rows.count, columns.total()}}, to);
  EXPECT_EQ(to.to_vector(own), numbered<T>(own_columns, {0, rows.total()}, true));
}

Split uneven(int ranks, unsigned seed) {
  std::vector counts = testing::noise<std::int64_t>(ranks, seed);
  for (std::int64_t& count : counts) count = std::max<std::int64_t>((count & 63) - 15, 0);
  return Split::of(counts);
}

TEST_P(RanksExchange, TransposesSevenByTen) {
  for (Context& team : teams({1, 2, 3, 5, 11})) {
    on_every_rank(team, [](Context& own) {
      const std::vector<Slab> of_three{{0, 3}, {3, 2}, {5, 2}};
      EXPECT_TRUE(own.ranks() != 3 || slab_of(own, 7).first == of_three[own.rank()].first);
      check_transpose<double>(own, Split::even(7, own.ranks()), Split::even(10, own.ranks()));
    });
  }
}

TEST_P(RanksExchange, TransposesAnySlabsOfAnyType) {
  for (Context& team : teams()) {
    on_every_rank(team, [](Context& own) {
      for (unsigned seed = 0; seed < 20; seed += 2) {
        check_transpose<std::uint8_t>(own, uneven(own.ranks(), seed), uneven(own.ranks(), seed + 1));
        check_transpose<std::complex<double>>(own, uneven(own.ranks(), seed + 1), uneven(own.ranks(), seed));
      }
    });
  }
}

/// Each row is written just before it leaves, and read just after it returns, so a missing wait shows.
void check_round_trip(Context& own, Route route, std::int64_t piece_bytes) {
  const Split rows = Split::even(67, own.ranks());
  const Split columns = uneven(own.ranks(), 3);
  const Shape shape{rows[own.rank()].count, columns.total()};
  const auto given = Array<int>::from(own, numbered<int>(rows[own.rank()], {0, shape[1]}));
  Array<int> by_rows(own, shape);
  Array<int> by_columns(own, {rows.total(), columns[own.rank()].count});
  Array<int> returned(own, shape);
  Array<int> used(own, shape);
  const auto copier = [&](const ConstView& from, const View& to) {
    return [=, &own](Slab some) {
      copy(own, from.part(some.first * shape[1], some.count * shape[1]),
           to.part(some.first * shape[1], some.count * shape[1]));
    };
  };
  parallel::Transposer transposer(*own.resources().ranks, own.resources().gpu.get(),
                                  {rows, columns, sizeof(int)});
  transposer.route = route;
  transposer.piece_bytes = piece_bytes;
  transposer.to_columns(by_rows.data(), by_columns.data(), copier(given, by_rows));
  transposer.to_rows(by_columns.data(), returned.data(), copier(returned, used));
  EXPECT_EQ(by_columns.to_vector(own), numbered<int>({0, rows.total()}, columns[own.rank()]));
  EXPECT_EQ(used.to_vector(own), given.to_vector(own));
}

TEST_P(RanksExchange, GoesThereAndBackByEveryRouteInPieces) {
  for (Context& team : teams()) {
    on_every_rank(team, [](Context& own) {
      for (const Route route : {Route::staged, Route::packed, Route::direct}) {
        if (route > own.resources().ranks->route()) continue;
        for (const std::int64_t piece_bytes : {1, 500, 1 << 20}) check_round_trip(own, route, piece_bytes);
      }
    });
  }
}

TEST_P(RanksExchange, RefusesSlabsThatDoNotFit) {
  for (Context& team : teams({3})) {
    const auto transpose_wrongly = [](Context& own) {
      Array<float> from(own, {1, own.ranks() + (own.rank() == 1 ? 1 : 0)});
      Array<float> to(own, {1, own.ranks()});
      distributed_transpose(own, from, to);
    };
    EXPECT_THAT([&] { on_every_rank(team, transpose_wrongly); }, testing::Refuses("rank 1: ", "do not fit"));
  }
}

TEST_P(RanksExchange, AnErrorOnOneReachesAllWhereverTheyAre) {
  for (Context& team : teams({3})) {
    for (int step = 0; step < 4; ++step) {
      const auto body = [&](Context& own) {
        const auto fail_at = [&](int now) {
          if (now == step && own.rank() + 1 == own.ranks()) throw RunError("no room");
        };
        fail_at(0);
        on_every_rank(own, [&](Context&) {
          fail_at(1);
          merged(own, {});
          fail_at(2);
        });
        fail_at(3);
      };
      EXPECT_THAT(
          [&] { on_every_rank(team, body); },
          ::testing::ThrowsMessage<RunError>("rank " + std::to_string(team.ranks() - 1) + ": no room"));
    }
    const auto out_of_step = [](Context& own) {
      if (own.rank() == 1) merged(own, {});
    };
    EXPECT_THAT([&] { on_every_rank(team, out_of_step); },
                ::testing::ThrowsMessage<RunError>(::testing::HasSubstr("out of step")));
    on_every_rank(team, [](Context& own) {
      ExactSum part;
      if (own.rank() < 2) part.add(own.rank() == 0 ? 1e100 : -1e100);
      part.add(1);
      EXPECT_EQ(merged(own, part).to_double(), own.ranks());
    });
  }
}

ON_RANKS(RanksExchange);

using LongMessage = testing::OnRanks;

/// Rank 0 sends rank 1 one line of over 2^31 bytes, from its second byte on.
TEST_P(LongMessage, ArrivesWhole) {
  constexpr std::int64_t length = (std::int64_t{1} << 31U) + 4099;
  const std::vector<std::int64_t> marked{0, 1 << 30, (1 << 30) + 1, INT32_MAX, INT32_MAX + 1L, length - 1};
  for (Context& team : teams({2})) {
    on_every_rank(team, [&](Context& own) {
      std::vector<std::int64_t> widths(own.ranks());
      widths[0] = 1;
      widths[1] = length;
      Array<std::uint8_t> line(own, {own.rank() == 0 ? length + 1 : 0});
      Array<std::uint8_t> received(own, {widths[own.rank()]});
      for (std::array<std::uint8_t, 1> mark{1}; mark[0] <= marked.size() && own.rank() == 0; ++mark[0])
        copy(own, mark, line.view().part(1 + marked[mark[0] - 1], 1));
      parallel::Transposer(*own.resources().ranks, own.resources().gpu.get(),
                           {Split::all_to(0, 1, own.ranks()), Split::of(widths), 1})
          .to_columns(line.data(), received.data());
      for (std::size_t k = 0; k < marked.size() && own.rank() == 1; ++k) {
        std::array<std::uint8_t, 1> mark{};
        copy(own, received.view().part(marked[k], 1), mark);
        EXPECT_EQ(mark[0], k + 1);
      }
    });
  }
}

ON_RANKS(LongMessage);

}  // namespace
}  // namespace gridstride
