#include "io/books/book_market.hpp"

#include <algorithm>

#include "io/text/strings.hpp"

namespace gridstride::io {

const BookMarket::Share* BookMarket::find_share(std::string_view name) const {
  const auto exact = std::ranges::find(shares, name, &Share::name);
  if (exact != shares.end()) return &*exact;
  const auto is_like = [typed = normalized(name)](const Share& share) {
    return normalized(share.name) == typed;
  };
  return std::ranges::count_if(shares, is_like) == 1 ? &*std::ranges::find_if(shares, is_like) : nullptr;
}

}  // namespace gridstride::io
