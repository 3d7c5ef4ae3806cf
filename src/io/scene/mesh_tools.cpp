#include "io/scene/mesh_tools.hpp"

#include <algorithm>
#include <numeric>

namespace gridstride::io {

using tracing::Exact;

/// This is ear clipping. tinyobjloader's own triangulation wrongly covers the notch of an L shape.
void triangulate(const std::vector<Exact>& corners, std::vector<std::size_t>& numbers) {
  if (corners.size() == 3) {
    numbers.insert(numbers.end(), {0, 1, 2});
    return;
  }
  Exact normal{};
  for (std::size_t k = 2; k < corners.size(); ++k)
    normal = normal + cross(corners[k - 1] - corners[0], corners[k] - corners[0]);
  const auto turn = [&](std::size_t a, std::size_t b, std::size_t c) {
    return dot(normal, cross(corners[b] - corners[a], corners[c] - corners[a]));
  };
  std::vector<std::size_t> left(corners.size());
  std::iota(left.begin(), left.end(), 0);
  for (std::size_t place = 0, tries = 0; left.size() > 3 && tries < left.size();) {
    const std::size_t tip = (place + 1) % left.size();
    const std::size_t a = left[place];
    const std::size_t b = left[tip];
    const std::size_t c = left[(place + 2) % left.size()];
    const auto is_inside = [&](std::size_t k) {
      const auto is_at = [&](std::size_t corner) {
        return largest(sizes(corners[k] - corners[corner])) == 0;
      };
      return turn(a, b, k) >= 0 && turn(b, c, k) >= 0 && turn(c, a, k) >= 0 && !is_at(a) && !is_at(b) &&
             !is_at(c);
    };
    if (turn(a, b, c) <= 0 || std::ranges::any_of(left, is_inside)) {
      place = tip;
      ++tries;
      continue;
    }
    numbers.insert(numbers.end(), {a, b, c});
    left.erase(left.begin() + static_cast<std::ptrdiff_t>(tip));
    place = (tip + left.size() - 2) % left.size();  // the corner before may have become an ear
    tries = 0;
  }
  for (std::size_t k = 2; k < left.size(); ++k)
    numbers.insert(numbers.end(), {left[0], left[k - 1], left[k]});
}

Exact origin_for(const tracing::Bounds<double>& box) {
  // Only a distant model is recentred. Others keep their coordinates, so that models which touch still do.
  return !box.empty() && largest(sizes(box.middle())) > 16 * largest(box.high - box.low) ? box.middle()
                                                                                         : Exact{};
}

std::optional<std::filesystem::path> find_beside(const std::filesystem::path& folder, std::string name) {
  std::ranges::replace(name, '\\', '/');
  std::error_code absent;
  for (const auto& file : {folder / name, folder / std::filesystem::path(name).filename()}) {
    if (std::filesystem::is_regular_file(file, absent)) return file;
  }
  return std::nullopt;
}

}  // namespace gridstride::io
