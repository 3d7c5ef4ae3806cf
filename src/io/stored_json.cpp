#include "core/require.hpp"
#include "io/file.hpp"
#include "io/json.hpp"

namespace gridstride::io {

void save_json(const std::filesystem::path& file, const StoredFormat& format, const Json& content) {
  Json saved{{"format", format.name}, {"version", format.version}};
  saved.update(content);
  write_whole(file, saved.dump(1) + '\n');
}

void load_json(const std::filesystem::path& file, const StoredFormat& format,
               const std::function<void(const Json&)>& read) {
  const std::string text = read_text(file);
  const auto shallow = [&](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    require(depth < 16, "it is nested too deeply to be {}", format.meaning);
    return true;
  };
  located(file.string(), [&] {
    try {
      const Json saved = Json::parse(text, shallow);
      require(saved.is_object() && saved.value("format", "") == format.name, "this is not {}",
              format.meaning);
      require(saved.at("version") == format.version,
              "its format version is {}, and this gridstride reads version {}; upgrade gridstride",
              excerpt(saved.at("version").dump()), format.version);
      read(saved);
    } catch (const Json::exception& error) {
      refuse("this is not the whole of {}: {}", format.meaning, error.what());
    }
  });
}

}  // namespace gridstride::io
