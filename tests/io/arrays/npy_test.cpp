#include "io/arrays/npy.hpp"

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

StoredArray read(const std::string& bytes) {
  testing::Folder folder;
  return read_array(ArrayName(folder.write("a.npy", bytes)));
}

template <class T>
std::vector<T> values(const HostArray& array) {
  EXPECT_EQ(array.element, element_of<T>);
  return {array.as<T>(), array.as<T>() + array.size()};
}

TEST(Npy, ReadsEitherOrderOfElementsAndBytes) {
  const HostArray array = read(npy("|i1", "True", "(2L, 3L)", "\x01\x04\x02\x05\x03\xFA")).values;
  EXPECT_THAT(array.shape, ElementsAre(2, 3));
  EXPECT_THAT(values<double>(array), ElementsAre(1, 2, 3, 4, 5, -6));
  EXPECT_THAT(values<float>(read(npy(">f4", "False", "(1,)", "\x3F\xC0\x00\x00"s)).values), ElementsAre(1.5));
  EXPECT_THAT(values<double>(read(npy("<f8", "False", "()", "\0\0\0\0\0\0\xF8\x3F"s)).values),
              ElementsAre(1.5));
  EXPECT_THAT(
      values<std::complex<float>>(read(npy(">c8", "False", "(1,)", "\x3F\xC0\0\0\xC0\0\0\0"s)).values),
      ElementsAre(std::complex(1.5F, -2.0F)));
}

TEST(Npy, ReadsHalvesAndAnyByteAsABoolean) {
  EXPECT_THAT(values<double>(read(npy("|b1", "False", "(2,)", "\xFF\0"s)).values), ElementsAre(1, 0));
  EXPECT_THAT(values<float>(read(npy(">f2", "False", "(4,)", "\x3E\x00\x80\x01\x7B\xFF\xFC\x00"s)).values),
              ElementsAre(1.5F, -0x1p-24F, 65504.0F, -HUGE_VALF));
}

TEST(Npy, KeepsWhatLargeIntegersLose) {
  const StoredArray file = read(npy("<u8", "False", "(1,)", std::string(8, '\xFF')));
  EXPECT_THAT(values<double>(file.values), ElementsAre(0x1p64));
  EXPECT_THAT(values<double>(file.remainders.value_or(HostArray())), ElementsAre(-1));
}

TEST(Npy, RefusesAFileCutAnywhere) {
  const std::string whole = npy("<i2", "False", "(2,)", "abcd");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT([&] { read(whole.substr(0, size)); }, Refuses("a.npy"));
}

TEST(Npy, RefusesAHeaderThatItsDataDoesNotBearOut) {
  EXPECT_THAT([] { read(npy("<f8", "False", "(4294967296, 4294967296)", "")); }, Refuses("promises"));
  EXPECT_THAT([] { read(npy("|O", "False", "(1,)", "x")); }, Refuses("element type"));
  EXPECT_THAT([] { read(npy("|u1", "False", "(1,)", "xy")); }, Refuses("promises 1 bytes", "has 2"));
  EXPECT_THAT([] { read("\x93NUMPY\x02\x00\xFF\xFF\xFF\xFF"s); }, Refuses("limit"));
  EXPECT_THAT([] { read("PK\x03\x04 and so on"); }, Refuses(".npz"));
}

}  // namespace
}  // namespace gridstride::io
