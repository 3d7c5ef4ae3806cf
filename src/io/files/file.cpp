#include "io/files/file.hpp"

#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

#include "core/require.hpp"
#include "io/files/temporary_file.hpp"

namespace gridstride::io {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_text_bytes = std::uintmax_t{64} << 20U;

std::string system_reason() {
  return std::generic_category().message(errno);
}

/// The length of the longest prefix that is UTF-8 text.
std::size_t utf8_length(std::string& bytes) {
  std::string wide(4 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = wide.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = wide.size();
  iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  return std::min(bytes.size() - in_left, bytes.find('\0'));
}

/// A device or a pipe, which takes output as it comes and must not be replaced.
bool is_stream(const fs::path& file) {
  std::error_code ignored;
  return fs::is_other(file, ignored);
}

bool put(std::FILE* stream, Pieces content) {
  const auto put_piece = [&](std::string_view piece) {
    return std::fwrite(piece.data(), 1, piece.size(), stream) == piece.size();
  };
  return std::ranges::all_of(content, put_piece) && std::fflush(stream) == 0;
}

bool write_all(const fs::path& file, const char* mode, Pieces content) {
  const std::unique_ptr<std::FILE, CloseFile> stream(std::fopen(file.c_str(), mode));
  return stream && put(stream.get(), content) && (is_stream(file) || fsync(fileno(stream.get())) == 0);
}

}  // namespace

InputFile::InputFile(const fs::path& file) : stream_(std::fopen(file.c_str(), "rb")) {
  if (!stream_) refuse("cannot open it: {}", system_reason());
  std::error_code no_size;
  if (const std::uintmax_t size = fs::file_size(file, no_size); !no_size) left_ = size;
}

std::string_view InputFile::read(std::size_t count) {
  buffer_.resize(count);
  count = std::fread(buffer_.data(), 1, count, stream_.get());
  if (std::ferror(stream_.get()) != 0) refuse("cannot read it: {}", system_reason());
  if (left_) *left_ -= std::min<std::uintmax_t>(*left_, count);
  return {buffer_.data(), count};
}

void InputFile::skip(std::size_t count) {
  if (fseeko(stream_.get(), static_cast<off_t>(count), SEEK_CUR) != 0)
    refuse("cannot read it: {}", system_reason());
  if (left_) *left_ -= std::min<std::uintmax_t>(*left_, count);
}

std::string read_bytes(const fs::path& file, std::uintmax_t limit) {
  InputFile input(file);
  std::string bytes;
  bytes.reserve(input.left() <= limit ? input.left().value_or(0) : 0);
  while (true) {
    require(bytes.size() + input.left().value_or(0) <= limit, "it is larger than the limit of {} MiB",
            (limit + 1) >> 20U);
    const std::string_view block = input.read(65536);
    if (block.empty()) return bytes;
    bytes += block;
  }
}

std::string read_text(const Source& source) {
  if (source.text) return *source.text;
  const fs::path& file = source.name;
  std::string text = located(file.string(), [&] { return read_bytes(file, max_text_bytes); });
  // An .xlsx or .ods file is a zip archive, and an .xls file is a compound document.
  require(!text.starts_with("PK\x03\x04") && !text.starts_with("\xD0\xCF\x11\xE0"),
          "{}: this is a spreadsheet's workbook, such as .xlsx, or another archive; open it, and save the "
          "sheet as \"CSV UTF-8\"",
          file.string());
  const std::string_view valid(text.data(), utf8_length(text));
  require(valid.size() == text.size(), "{}:{}: this is not UTF-8 text; save the file with the UTF-8 encoding",
          file.string(), std::ranges::count(valid, '\n') + 1);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

void check_writable(const fs::path& file) {
  std::error_code ignored;
  require(!fs::is_directory(file, ignored), "{}: cannot write it: it is a folder", file.string());
  const bool denied = (fs::exists(file, ignored) && access(file.c_str(), W_OK) != 0) ||
                      (!is_stream(file) && access((file.parent_path() / ".").c_str(), W_OK) != 0);
  if (denied) refuse("{}: cannot write it: {}", file.string(), system_reason());
}

void write_whole(const fs::path& file, std::string_view content) {
  write_whole(file, {content});
}

void write_whole(const fs::path& file, Pieces content) {
  const auto failure = [&] { return fmt::format("{}: cannot write it: {}", file.string(), system_reason()); };
  std::error_code ignored;
  if (fs::equivalent(file, "/dev/stdout", ignored)) {  // redirected to a file, which may hold more than ours
    if (!put(stdout, content)) throw RunError(failure());
    return;
  }
  if (is_stream(file)) {
    if (!write_all(file, "wb", content)) throw RunError(failure());
    return;
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(file));  // through any link
  const TemporaryFile draft(target.parent_path() / fmt::format(".gridstride-{:08x}", std::random_device()()));
  if (!write_all(draft.path(), "wbx", content)) throw RunError(failure());
  if (fs::exists(target, ignored)) fs::permissions(draft.path(), fs::status(target).permissions(), ignored);
  if (std::rename(draft.path().c_str(), target.c_str()) != 0) throw RunError(failure());
}

}  // namespace gridstride::io
