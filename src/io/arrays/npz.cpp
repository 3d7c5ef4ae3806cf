#include <minizip/unzip.h>

#include <cerrno>
#include <map>

#include "core/require.hpp"
#include "io/arrays/npy.hpp"

namespace gridstride::io {
namespace {

/// Deflate cannot compress by more than this.
constexpr std::uintmax_t max_compression = 1032;

struct Member {
  unz64_file_pos position;
  std::uintmax_t bytes;
};

std::map<std::string, Member> members_of(unzFile archive) {
  std::map<std::string, Member> members;
  std::string buffer(UINT16_MAX, '\0');
  for (int status = unzGoToFirstFile(archive); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(archive)) {
    unz_file_info64 info{};
    require(status == UNZ_OK && unzGetCurrentFileInfo64(archive, &info, buffer.data(), buffer.size(), nullptr,
                                                        0, nullptr, 0) == UNZ_OK,
            "its list of contents is damaged");
    const std::string_view name(buffer.data(), info.size_filename);
    if (!name.ends_with(".npy")) continue;
    Member& member = members[std::string(name.substr(0, name.size() - 4))];
    member.bytes = info.uncompressed_size;
    unzGetFilePos64(archive, &member.position);
  }
  return members;
}

ssize_t read_member(void* archive, char* bytes, std::size_t count) {
  const int done =
      unzReadCurrentFile(archive, bytes, static_cast<unsigned>(std::min<std::size_t>(count, 1U << 30U)));
  if (done < 0) errno = EBADMSG;
  return std::max(done, -1);
}

}  // namespace

StoredArray read_npz(const ArrayName& name) {
  const std::uintmax_t file_bytes = InputFile(name.file).left().value_or(0);
  const std::unique_ptr<void, decltype(&unzClose)> archive(unzOpen64(name.file.c_str()), unzClose);
  require(archive != nullptr, "this is not a whole .npz archive, as numpy.savez writes");
  const auto members = members_of(archive.get());
  std::vector<std::string> names;
  names.reserve(members.size());
  for (const auto& entry : members) names.push_back(entry.first);
  const Member& member = members.at(name.among(names));
  require(member.bytes / max_compression <= file_bytes &&
              unzGoToFilePos64(archive.get(), &member.position) == UNZ_OK &&
              unzOpenCurrentFile(archive.get()) == UNZ_OK,
          "it is damaged, or compressed in a way that NumPy does not use");
  InputFile input(fopencookie(archive.get(), "rb", {read_member, nullptr, nullptr, nullptr}), member.bytes);
  StoredArray array = read_npy(input);
  require(unzCloseCurrentFile(archive.get()) == UNZ_OK, "it is damaged: its checksum is wrong");
  return array;
}

}  // namespace gridstride::io
