#include "runtime/kernel_cache.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>
#include <vector>

#include "support/folder.hpp"

namespace gridstride::runtime {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

TEST(KernelCache, GivesBackWhatWasStoredUnderThatIdentity) {
  const testing::Folder folder;
  const fs::path unmade = folder.path() / "not" / "there";
  const std::string code("with\0any\xff bytes", 15);
  EXPECT_EQ(KernelCache(unmade).find("one"), std::nullopt);
  KernelCache(unmade).store("one", code);
  EXPECT_EQ(KernelCache(unmade).find("one"), code);
  EXPECT_EQ(KernelCache(unmade).find("two"), std::nullopt);
}

TEST(KernelCache, PassesOverAFileThatIsDamagedOrIsAnothersAndThenReplacesIt) {
  const testing::Folder folder;
  const KernelCache cache(folder.path());
  const auto only_file = [&] {
    std::string bytes;
    std::getline(std::ifstream(files_in(folder.path()).at(0)), bytes);
    return bytes;
  };
  cache.store("two", "code");
  const std::string anothers = only_file();
  fs::remove(files_in(folder.path()).at(0));
  cache.store("one", "code");
  const std::string whole = only_file();
  std::vector<std::string> damaged{anothers, whole + "x"};
  for (std::size_t k = 0; k < whole.size(); ++k) {
    damaged.push_back(whole.substr(0, k));
    ++damaged.emplace_back(whole)[k];
  }
  for (const std::string& bytes : damaged) {
    folder.write(files_in(folder.path()).at(0).filename().string(), bytes);
    EXPECT_EQ(cache.find("one"), std::nullopt) << bytes;
  }
  cache.store("one", "code");
  EXPECT_EQ(cache.find("one"), "code");
}

TEST(KernelCache, ShowsOnlyWholeFilesWhileOthersWrite) {
  const testing::Folder folder;
  const auto write_and_read = [&](char letter) {
    const KernelCache cache(folder.path());
    for (int round = 0; round < 20; ++round) {
      cache.store("shared", std::string(50'000, letter));
      const std::string found = cache.find("shared").value_or("missing");
      EXPECT_TRUE(found == std::string(50'000, found[0]));
    }
  };
  {
    std::vector<std::jthread> writers;
    for (const char letter : {'a', 'b', 'c', 'd'}) writers.emplace_back(write_and_read, letter);
  }
  EXPECT_EQ(files_in(folder.path()).size(), 1);
}

TEST(KernelCache, DoesWithoutAFolderThatItCannotUse) {
  const testing::Folder folder;
  for (const fs::path& unusable : {fs::path(), folder.write("file", "text") / "below"}) {
    KernelCache(unusable).store("one", "code");
    EXPECT_EQ(KernelCache(unusable).find("one"), std::nullopt);
  }
}

TEST(KernelCache, DeletesOnlyItsOwnLeastRecentlyUsedFiles) {
  const testing::Folder folder;
  const KernelCache cache(folder.path());
  cache.store("used", "code");
  cache.store("unused", "code");
  const fs::path foreign = folder.write("other.cubin", "");
  for (const fs::path& file : files_in(folder.path()))
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  for (std::size_t k = 2; k < KernelCache::most_files; ++k)
    folder.write("kernel-" + std::to_string(k) + ".cubin", "");
  EXPECT_EQ(cache.find("used"), "code");
  cache.store("new", "code");
  EXPECT_EQ(cache.find("unused"), std::nullopt);
  EXPECT_EQ(cache.find("used"), "code");
  EXPECT_TRUE(fs::exists(foreign));
  EXPECT_EQ(files_in(folder.path()).size(), KernelCache::most_files + 1);
}

}  // namespace
}  // namespace gridstride::runtime
