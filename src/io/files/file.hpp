#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/files/source.hpp"

namespace gridstride::io {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

/// A file or a pipe, read in order. It throws InputError, and leaves it to the caller to name the file.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& file);
  /// Takes over an open stream of `size` bytes.
  InputFile(std::FILE* stream, std::uintmax_t size) : stream_(stream), left_(size) {}

  /// The bytes not yet read, unless it is a pipe.
  [[nodiscard]] std::optional<std::uintmax_t> left() const { return left_; }
  /// Fewer than `count` only at the end. They last until the next call.
  std::string_view read(std::size_t count);
  /// Not in a pipe.
  void skip(std::size_t count);

 private:
  std::unique_ptr<std::FILE, CloseFile> stream_;
  std::optional<std::uintmax_t> left_;
  std::string buffer_;
};

/// All of it. The caller names the file in a refusal.
std::string read_bytes(const std::filesystem::path& file, std::uintmax_t limit);

/// A UTF-8 file of at most 64 MiB, without its byte-order mark.
std::string read_text(const Source& source);

/// Throws InputError if write_whole() plainly cannot succeed, so that a long run is not wasted.
void check_writable(const std::filesystem::path& file);

/// The file appears whole, or stays as it was. Throws RunError.
void write_whole(const std::filesystem::path& file, std::string_view content);
using Pieces = std::initializer_list<std::string_view>;
void write_whole(const std::filesystem::path& file, Pieces content);

}  // namespace gridstride::io
