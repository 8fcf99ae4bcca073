/// Whole programs that are built with `-fweft-stdpar`, or that give Weft their `operator new`.
#include "project.hpp"

namespace weft::detail::building {
namespace {

using Stdpar = Project;
using testing::HasSubstr;

constexpr const char* before_and_after_main = R"(#include <cstdio>
#include <execution>
#include <numeric>
#include <vector>
void release(int* block);
int total(std::vector<int>& values) {
  std::for_each(std::execution::par, values.begin(), values.end(), [](int& x) { ++x; });
  return std::accumulate(values.begin(), values.end(), 0);
}
struct Global {
  std::vector<int> values;
  ~Global() { std::printf(" %d", std::accumulate(values.begin(), values.end(), 0)); }
} late;
std::vector<int> early(10, 1);
const int first = total(early);
int main() {
  late.values.resize(100000);
  release(new int[5]);
  std::printf("%d %d", first, total(late.values));
})";
constexpr const char* answer = "20 100000 100000";
constexpr const char* releasing = "void release(int* block) { delete[] block; }";

TEST_F(Stdpar, TheHeapServesBeforeAndAfterMainAndAnotherLibraryMayFreeIt) {
  ASSERT_THAT(tool::capture({{"g++", "-shared", "-fPIC", write("other.cpp", releasing), "-o",
                              path("libother.so")}}),
              SucceedsQuietly());
  ASSERT_THAT(build({"-std=c++17", "-fweft-stdpar", write("main.cpp", before_and_after_main),
                     path("libother.so")}),
              SucceedsQuietly());
  const Outcome outcome = run();
  EXPECT_THAT(outcome, Prints(answer));
  EXPECT_EQ(outcome.err, "");

  const Outcome lost = tool::capture({{path("program")}, {{"WEFT_DEVICE", "abacus"}}});
  EXPECT_EQ(lost.out, answer);
  EXPECT_THAT(lost.err, testing::AllOf(HasSubstr("runs on the host"), HasSubstr("abacus")));
}

TEST_F(Stdpar, AProgramsOwnOperatorsAreStillCalledInPairs) {
  const std::string counted = write("counted.cpp", std::string(releasing) + R"(
    #include <cstdlib>
    void* operator new(std::size_t bytes) { return static_cast<char*>(std::malloc(bytes + 16)) + 16; }
    void operator delete(void* block) noexcept { if (block) std::free(static_cast<char*>(block) - 16); })");
  ASSERT_THAT(build({"-fweft-stdpar", write("main.cpp", before_and_after_main), counted}),
              Succeeds());
  const Outcome outcome = run();
  EXPECT_THAT(outcome, Prints(answer));
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Stdpar, AnOperatorNewWithNoDeleteIsStillCalled) {
  const std::string counting = write("counting.cpp", R"(#include <cstdlib>
    extern int calls;
    void* operator new(std::size_t bytes) { return ++calls, std::malloc(bytes); })");
  ASSERT_THAT(build({"-fweft-stdpar", counting, write("main.cpp", R"(#include <cstdio>
    #include <new>
    int calls = 0;
    int main() {
      operator delete(operator new(4));
      const int before = calls;
      operator delete(operator new(4));
      std::printf("%d", calls - before);
    })")}),
              Succeeds());
  EXPECT_THAT(run(), Prints("1"));
}

TEST_F(Stdpar, UnderAnotherAllocatorItRunsOnTheHostAndSaysSo) {
  ASSERT_THAT(build({"-fweft-stdpar", "-fsanitize=address",
                     write("main.cpp", before_and_after_main), write("other.cpp", releasing)}),
              Succeeds());
  const Outcome outcome = run();
  EXPECT_EQ(outcome.out, answer);
  EXPECT_THAT(outcome.err, HasSubstr("replaced `free`"));
}

TEST_F(Stdpar, OperatorNewMayBeWeftsHeapWithoutTheFlag) {
  ASSERT_THAT(build({write("main.cpp", R"(#include <weft/weft.hpp>
    void* operator new(std::size_t bytes) { return weft::allocate(bytes); }
    void operator delete(void* block) noexcept { weft::deallocate(block); }
    std::vector<int> values(9000, 1);
    int main() {
      for (int round = 0; round < 300; ++round)
        weft::for_each(values.size(), [](weft::Index i) { ++values[i]; });
      weft::synchronize();
      std::printf("%d", values.back());
      for (const auto& backend : weft::unavailable_backends())
        if (backend.reason.find("did not start") != std::string::npos) return 1;
    })")}),
              Succeeds());
  EXPECT_THAT(run(), Prints("301"));
}

} // namespace
} // namespace weft::detail::building
