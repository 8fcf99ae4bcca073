#include "tools/weft/support/compiler_arguments.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <random>

namespace weft::detail::tool {
namespace {

using testing::Contains;
using testing::ElementsAre;

Arguments extended(const Arguments& given) { return with_weft_arguments({"/opt/a, b"}, given); }

bool links(const Arguments& given) { return std::ranges::count(extended(given), "-lweft") != 0; }

/// The one that clang obeys.
std::string last_standard(const Arguments& given) {
  std::string standard;
  for (const std::string& word : extended(given))
    if (word.starts_with("-std=")) standard = word.substr(5);
  return standard;
}

TEST(CompilerArguments, LinkLibweftWhenTheCommandLinks) {
  EXPECT_TRUE(links({"a.cpp"}));
  EXPECT_TRUE(links({"a.o", "-shared", "-o", "a.so"}));
  EXPECT_TRUE(links({"-MD", "-MF", "a.d", "a.cpp"}));
  EXPECT_TRUE(links({"-x", "c++", "-"}));
  EXPECT_TRUE(links({"-L.", "-lmain"}));
  EXPECT_TRUE(links({"a.o", "-Xlinker", "-E"}));
}

TEST(CompilerArguments, LeaveLibweftOutWhenItDoesNot) {
  for (const char* step : {"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"})
    EXPECT_FALSE(links({step, "a.cpp"})) << step;
  EXPECT_FALSE(links({"-v"}));
  EXPECT_FALSE(links({"-I", "include", "-o", "a"}));
  EXPECT_FALSE(links({"a.hpp", "-o", "a.pch"}));
  EXPECT_FALSE(links({"-xc++-header", "a.cxx", "-o", "a.pch"}));
}

TEST(CompilerArguments, KeepTheLibraryFolderInOneWord) {
  EXPECT_THAT(extended({"a.cpp"}), Contains("/opt/a, b/lib"));
}

TEST(CompilerArguments, RaiseEarlierStandardsAndKeepTheDialect) {
  EXPECT_EQ(last_standard({"a.cpp"}), "gnu++20");
  EXPECT_EQ(last_standard({"-std=c++17", "a.cpp"}), "c++20");
  EXPECT_EQ(last_standard({"-std=gnu++98", "a.cpp"}), "gnu++20");
  EXPECT_EQ(last_standard({"--std", "c++1z", "a.cpp"}), "c++20");
  EXPECT_EQ(last_standard({"-std=c++23", "--std=c++11", "a.cpp"}), "c++20");
}

TEST(CompilerArguments, KeepLaterStandardsAndOtherLanguages) {
  EXPECT_EQ(last_standard({"-std=c++23", "a.cpp"}), "c++23");
  EXPECT_EQ(last_standard({"-std=c++11", "-std=gnu++2c", "a.cpp"}), "gnu++2c");
  EXPECT_EQ(last_standard({"-x", "c", "a.c"}), "");
}

TEST(CompilerArguments, ReadResponseFiles) {
  const TemporaryFolder folder;
  const std::string inner = folder.path() / "inner flags";
  const std::string outer = folder.path() / "outer";
  std::ofstream(inner) << "-std=c++23\r\n'-c'";
  std::ofstream(outer) << "\"@" << inner << "\" a.cpp @" << outer;
  EXPECT_FALSE(links({"@" + outer}));
  EXPECT_EQ(last_standard({"@" + outer}), "") << "no standard is added after the file's own";

  std::ofstream(outer) << "\"-DFLAGS=a -c\" -DMORE=b\\ -c a.cpp";
  EXPECT_TRUE(links({"@" + outer}));
}

TEST(CompilerArguments, AddNothingAfterTwoDashes) {
  const Arguments result = extended({"-O2", "--", "-c"});
  EXPECT_THAT(Arguments(result.end() - 2, result.end()), ElementsAre("--", "-c"));
  EXPECT_THAT(result, Contains("-lweft"));
}

TEST(CompilerArguments, DropOnlyGccsHarmlessOptions) {
  const Arguments result = extended({"-fipa-pta", "-fno-var-tracking", "-fno-weak", "-o", "-fdce"});
  EXPECT_EQ(
      std::ranges::count(result, "-fipa-pta") + std::ranges::count(result, "-fno-var-tracking"), 0);
  EXPECT_THAT(result, testing::IsSupersetOf({"-fno-weak", "-fdce"}));
}

TEST(CompilerArguments, RefuseWhatCannotWork) {
  EXPECT_THROW(extended({"-static", "a.cpp"}), WrongUsage);
  EXPECT_NO_THROW(extended({"-static", "-c", "a.cpp"}));
  EXPECT_THROW(extended({"a.cpp", "-o"}), WrongUsage);
}

TEST(CompilerArguments, PassAnyCommandThroughWholeAndInOrder) {
  const Arguments vocabulary{"a.cpp", "b c.o", "-c", "-O2", "-std=c++14", "-DX=\"$y\"",
                             "-lm",   "-xc",   "",   "-",   "@absent",    "a.hpp"};
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same cases every run.
  for (int trial = 0; trial < 500; ++trial) {
    Arguments given(1 + random() % 8);
    for (std::string& word : given) word = vocabulary[random() % vocabulary.size()];
    const Arguments result = extended(given);
    ASSERT_FALSE(std::ranges::search(result, given).empty()) << testing::PrintToString(given);
  }
}

} // namespace
} // namespace weft::detail::tool
