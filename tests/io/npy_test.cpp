#include "io/npy.hpp"

#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride::io {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using testing::Refuses;

std::string npy(const std::string& type, const std::string& fortran, const std::string& shape,
                const std::string& data) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

Array read(const std::string& bytes) {
  testing::Folder folder;
  return read_npy(folder.write("a.npy", bytes));
}

TEST(Npy, ReadsEitherOrderOfElementsAndBytes) {
  const Array array = read(npy("|i1", "True", "(2, 3)", "\x01\x04\x02\x05\x03\xFA"));
  EXPECT_THAT(array.shape, ElementsAre(2, 3));
  EXPECT_THAT(array.values, ElementsAre(1, 2, 3, 4, 5, -6));
  EXPECT_THAT(read(npy(">f4", "False", "(1,)", "\x3F\xC0\x00\x00"s)).values, ElementsAre(1.5));
  EXPECT_THAT(read(npy("<f8", "False", "()", "\0\0\0\0\0\0\xF8\x3F"s)).values, ElementsAre(1.5));
}

TEST(Npy, RefusesAFileCutAnywhere) {
  const std::string whole = npy("<i2", "False", "(2,)", "abcd");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT([&] { read(whole.substr(0, size)); }, Refuses("a.npy"));
}

TEST(Npy, RefusesAHeaderThatItsDataDoesNotBearOut) {
  EXPECT_THAT([] { read(npy("<f8", "False", "(4294967296, 4294967296)", "")); }, Refuses("promises"));
  EXPECT_THAT([] { read(npy("|O", "False", "(1,)", "x")); }, Refuses("element type"));
}

}  // namespace
}  // namespace gridstride::io
