#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace gridstride::io {

/// A whole file. Throws InputError if it cannot be read or is larger than `max_bytes`.
std::string read_bytes(const std::filesystem::path& file, std::uintmax_t max_bytes);

/// A UTF-8 file of at most 64 MiB, without its byte-order mark.
std::string read_text(const std::filesystem::path& file);

/// Throws InputError if write_whole() plainly cannot succeed, so that a long run is not wasted.
void check_writable(const std::filesystem::path& file);

/// The file appears whole, or stays as it was. Throws RunError.
void write_whole(const std::filesystem::path& file, std::string_view content);

}  // namespace gridstride::io
