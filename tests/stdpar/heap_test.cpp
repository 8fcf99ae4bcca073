/// The program's own `malloc` and `new`.
#include "support.hpp"

#include <malloc.h>

#include <cstring>

namespace conformance {
namespace {

class ProgramsHeap : public Warnings {
protected:
  static testing::AssertionResult is_usable(void* block, std::size_t bytes, std::size_t alignment) {
    if (reinterpret_cast<std::uintptr_t>(block) % alignment != 0 ||
        malloc_usable_size(block) < bytes)
      return testing::AssertionFailure() << block << " is misaligned or short";
    auto* first = static_cast<char*>(block);
    std::fill_n(par, first, bytes, 'x');
    return testing::AssertionResult(std::count(first, first + bytes, 'x') == Index(bytes));
  }
};

// NOLINTBEGIN(clang-analyzer-unix.Malloc, clang-analyzer-cplusplus.*): it loses them in the checks.
TEST_F(ProgramsHeap, EveryWayToAllocateServesKernels) {
  for (const std::size_t bytes : {256, 1 << 20}) {
    void* aligned = nullptr;
    ASSERT_EQ(posix_memalign(&aligned, 256, bytes), 0);
    for (const auto& [block, alignment] : {std::pair(std::malloc(bytes), 16),
                                           {std::realloc(nullptr, bytes), 16},
                                           {std::aligned_alloc(128, bytes), 128},
                                           {memalign(1 << 21, bytes), 1 << 21},
                                           {aligned, 256}}) {
      EXPECT_TRUE(is_usable(block, bytes, alignment));
      std::free(block);
    }
    void* zeros = std::calloc(bytes, 1);
    EXPECT_EQ(std::count(par, static_cast<char*>(zeros), static_cast<char*>(zeros) + bytes, 0),
              bytes);
    std::free(zeros);

    void* wide = operator new[](bytes, std::align_val_t{4096}, std::nothrow);
    EXPECT_TRUE(is_usable(wide, bytes, 4096));
    operator delete[](wide, std::align_val_t{4096});
  }
}

TEST_F(ProgramsHeap, TheCLibraryMayGrowAndFreeABlock) {
  std::string text(70'000, 'a');
  std::FILE* file = fmemopen(text.data(), text.size(), "r");
  std::size_t room = 16;
  auto* line = static_cast<char*>(std::malloc(room));
  ASSERT_EQ(getline(&line, &room, file), 70'000);
  std::fclose(file);
  EXPECT_EQ(std::count(par, line, line + 70'000, 'a'), 70'000);
  std::free(line);

  auto* theirs = static_cast<char*>(std::realloc(strdup("from the C library"), 5000));
  EXPECT_STREQ(theirs, "from the C library");
  std::free(theirs);
}

TEST_F(ProgramsHeap, TooMuchFailsAsItDoesWithoutWeft) {
  const volatile std::size_t huge = std::size_t{1} << 60;
  void* volatile block = std::malloc(huge);
  EXPECT_EQ(block, nullptr);
  block = std::calloc(huge, 64);
  EXPECT_EQ(block, nullptr);
  EXPECT_THROW(block = operator new(huge), std::bad_alloc);
}
// NOLINTEND(clang-analyzer-unix.Malloc, clang-analyzer-cplusplus.*)

TEST_F(ProgramsHeap, ThreadsRunAlgorithmsAndFreeEachOthersMemory) {
  std::vector<std::vector<int>> made(4);
  for (int round = 0; round < 20; ++round) {
    on_threads(4, [&](int thread) {
      made[thread] = std::vector<int>(10 + 900 * round);
      std::fill(par, made[thread].begin(), made[thread].end(), thread);
      EXPECT_EQ(std::ranges::count(made[thread], thread), 10 + 900 * round);
    });
    std::ranges::reverse(made);
  }
}

} // namespace
} // namespace conformance
