#include "io/scene/obj_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/require.hpp"
#include "io/scene/mesh_tools.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

using Words = std::vector<std::string_view>;

/// Moves the next statement from `text` into `words`, and adds the lines that it passed to `line`.
void next_statement(std::string_view& text, Words& words, std::int64_t& line) {
  const auto is_space = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  words.clear();
  for (bool comment = false; !text.empty();) {
    const std::size_t length = std::ranges::find_if(text, is_space) - text.begin();
    // A '#' within a line may be part of a name, as in "Material #25".
    comment = comment || (text[0] == '#' && (words.empty() || length == 1));
    if (length > 0 && !comment) words.push_back(text.substr(0, length));
    const bool ends = text[0] == '\n' || (text[0] == '\r' && !text.starts_with("\r\n"));
    text.remove_prefix(std::max<std::size_t>(length, 1));
    if (!ends) continue;
    ++line;
    if (comment || words.empty() || words.back() != "\\") return;
    words.pop_back();
  }
}

/// Calls body(keyword, words), with the keyword in lower case.
template <class Body>
void each_statement(const std::filesystem::path& file, Assets& assets, const Body& body) {
  const std::string bytes = located(file.string(), [&] { return assets.read(file); });
  require(bytes.find('\0') == std::string::npos, "{}: this is not plain text; save it as ASCII or UTF-8",
          file.string());
  std::string_view text = bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Words words;
  for (std::int64_t line = 1; !text.empty();) {
    const std::int64_t first_line = line;
    next_statement(text, words, line);
    if (words.empty()) continue;
    const std::string keyword = normalized(words[0]);
    try {
      body(keyword, std::span(words).subspan(1));
    } catch (const InputError& error) {
      refuse("{}:{}: {}", file.string(), first_line, error.what());
    }
  }
}

using Rest = std::span<const std::string_view>;

std::string joined(Rest words, std::string_view between) {
  return fmt::format("{}", fmt::join(words, between));
}

/// Joins words into a file's name, without the quotes or backslashes that protect its spaces.
std::string file_name(Rest words) {
  std::string name;
  for (const std::string_view word : words) {
    if (name.ends_with('\\')) name.pop_back();
    (name += name.empty() ? "" : " ") += word;
  }
  std::erase(name, '"');
  return name;
}

/// Returns the words before a '#'. It is only for statements that hold no name.
Rest before_comment(Rest words) {
  return {words.begin(), std::ranges::find_if(words, [](std::string_view word) { return word[0] == '#'; })};
}

/// Returns how many words belong to an option of a texture statement, if the first of them starts one.
std::size_t option_length(Rest words) {
  constexpr auto with_a_word =
      std::to_array<std::string_view>({"-blendu", "-blendv", "-bm", "-boost", "-cc", "-clamp", "-colorspace",
                                       "-imfchan", "-texres", "-type"});
  constexpr auto with_numbers = std::to_array<std::string_view>({"-s", "-o", "-t", "-mm"});
  if (words.size() < 2) return 0;
  if (std::ranges::count(with_a_word, words[0]) > 0) return 2;
  if (std::ranges::count(with_numbers, words[0]) == 0) return 0;
  std::size_t length = 1;
  while (length < std::min<std::size_t>(words.size(), 4) && parse_decimal(words[length])) ++length;
  return length > 1 ? length : 0;
}

/// Returns an option with all the numbers that tinyobjloader reads, or nothing if it has no effect here.
std::string option_text(Rest option, Assets& assets) {
  if (option[0] == "-mm") assets.ignore("'-mm' of maps");
  if (option[0] == "-bm" || option[0] == "-clamp") return ' ' + joined(option, " ");
  if (option[0] != "-s" && option[0] != "-o") return {};
  Words padded(option.begin(), option.end());
  padded.resize(4, option[0] == "-s" ? "1" : "0");
  return ' ' + joined(padded, " ");
}

/// Rewrites a texture statement with its options before the file's name. Exporters also write them after it.
std::string map_text(Rest words, Assets& assets) {
  std::string options;
  Words name;
  while (!words.empty()) {
    // The last word is the name, if there has been none.
    const std::size_t length = option_length(words.first(words.size() - (name.empty() ? 1 : 0)));
    if (length == 0) {
      name.push_back(words[0]);
    } else {
      options += option_text(words.first(length), assets);
    }
    words = words.subspan(std::max<std::size_t>(length, 1));
  }
  return options + ' ' + file_name(name);
}

bool is_one(std::string_view word) {
  std::string number(word);
  std::ranges::replace(number, ',', '.');
  return parse_decimal(number) == 1;
}

/// Checks and appends a statement of numbers. A decimal comma, as some exporters write, becomes a point.
void append_numbers(std::string& text, std::string_view keyword, Rest words, std::size_t least) {
  require(words.size() >= least, "'{}' needs {} numbers, and has {}", keyword, least, words.size());
  text += keyword;
  for (std::string_view word : words) {
    text += ' ';
    const auto start = static_cast<std::ptrdiff_t>(text.size());
    text += word.substr(word.starts_with('+') ? 1 : 0);
    std::replace(text.begin() + start, text.end(), ',', '.');
    double value = 0;
    const auto [end, error] = std::from_chars(text.data() + start, text.data() + text.size(), value);
    require(error == std::errc() && end == text.data() + text.size() && std::abs(value) <= 1e30,
            "'{}' is not a finite number of at most 1e30", word.substr(0, 40));
  }
  text += '\n';
}

/// The numbers of positions, texture coordinates and normals read so far.
using Counts = std::array<std::int64_t, 3>;
constexpr std::array<std::string_view, 3> vertex_keywords{"v", "vt", "vn"};

void append_face(std::string& text, Rest corners, const Counts& counts) {
  require(corners.size() <= max_polygon_corners, "a face has {} corners, and the limit is {}", corners.size(),
          max_polygon_corners);
  text += 'f';
  for (const std::string_view corner : corners) {
    std::string_view rest = corner;
    for (int kind = 0; kind < 3 && !rest.empty(); ++kind) {
      const std::string_view word = rest.substr(0, rest.find('/'));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      if (word.empty() && kind > 0) continue;
      std::int64_t index = 0;
      const bool whole =
          std::from_chars(word.data(), word.data() + word.size(), index).ptr == word.data() + word.size();
      require(whole && index != 0 && index >= -counts[kind] && index <= counts[kind],
              "the index '{}' is not one of the {} '{}' lines before it", word.substr(0, 40), counts[kind],
              vertex_keywords[kind]);
    }
    (text += ' ') += corner.substr(0, corner.find_last_not_of('/') + 1);
  }
  text += '\n';
}

}  // namespace

ObjText clean_obj(const std::filesystem::path& file, Assets& assets) {
  ObjText clean{"mtllib all\n", {}};
  Counts counts{};
  static constexpr std::array<std::string_view, 3> zeros{"0", "0", "0"};
  each_statement(file, assets, [&](const std::string& keyword, Rest words) {
    if (const auto kind = std::ranges::find(vertex_keywords, keyword) - vertex_keywords.begin(); kind < 3) {
      // Exporters give a triangle without area the normal 0 / 0.
      const std::string first = kind == 2 && !words.empty() ? normalized(words[0]) : "";
      const bool no_normal =
          first.find("nan") != std::string::npos || first.find("#ind") != std::string::npos;
      append_numbers(clean.text, keyword, no_normal ? Rest(zeros) : before_comment(words), kind == 1 ? 1 : 3);
      ++counts[kind];
    } else if (const Rest corners = before_comment(words); keyword == "f" && corners.size() >= 3) {
      append_face(clean.text, corners, counts);
      clean.face_sizes.push_back(corners.size());
    } else if (keyword == "f") {
      assets.ignore("faces with under three corners");
    } else if (keyword == "usemtl" || keyword == "s") {
      clean.text += fmt::format("{} {}\n", keyword,
                                keyword == "s" && joined(words, "") == "on" ? "1" : joined(words, "_"));
    } else if (keyword == "mtllib") {
      clean.libraries.push_back(file_name(words));
    } else if (keyword != "g" && keyword != "o") {
      assets.ignore(fmt::format("'{}' lines", excerpt(keyword)));
    }
  });
  return clean;
}

std::string clean_mtl(const std::filesystem::path& file, Assets& assets) {
  // These keywords are spelled as tinyobjloader expects them.
  constexpr auto colours = std::to_array<std::string_view>({"Kd", "Ks", "Ke", "Tf", "Kt"});
  constexpr auto numbers = std::to_array<std::string_view>({"Ns", "Ni", "d", "Tr", "Pr", "Pm", "illum"});
  constexpr auto maps =
      std::to_array<std::string_view>({"map_Kd", "map_Ke", "map_d", "map_bump", "bump", "norm"});
  std::string text;
  each_statement(file, assets, [&](const std::string& keyword, Rest words) {
    const auto among = [&](std::span<const std::string_view> known) {
      const auto found = std::ranges::find(known, keyword, normalized);
      return found == known.end() ? std::string_view() : *found;
    };
    if (!among(colours).empty() || !among(numbers).empty()) words = before_comment(words);
    if (keyword == "newmtl") {
      text += fmt::format("newmtl {}\nKd -1 -1 -1\nPr -1\nillum 2\nNi -1\n",
                          joined(words, "_"));  // -1 for not given
    } else if (!among(colours).empty() && !words.empty() && words[0] != "spectral" && words[0] != "xyz") {
      append_numbers(text, among(colours),
                     words.size() == 1 ? Rest(std::array{words[0], words[0], words[0]}) : words, 3);
    } else if (keyword == "tr" && words.size() == 1 && is_one(words[0])) {
      // MeshLab long wrote this for an opaque material. It is left out, so a `d` beside it still counts.
    } else if (!among(numbers).empty()) {
      append_numbers(text, among(numbers), words.last(std::min<std::size_t>(words.size(), 1)), 1);
    } else if (!among(maps).empty()) {
      text += fmt::format("{}{}\n", among(maps), map_text(words, assets));
    } else if (keyword != "ka" && keyword != "map_ka") {  // tracing finds the ambient light itself
      assets.ignore(fmt::format("'{}' in materials", excerpt(keyword)));
    }
  });
  return text;
}

}  // namespace gridstride::io
