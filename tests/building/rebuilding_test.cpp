// Building the same thing twice: the same bytes, and no stale ones from ccache.
#include "../support/files.hpp"
#include "project.hpp"

#include <sstream>

namespace weft::detail::building {
namespace {

namespace fs = std::filesystem;
using weft::test::contents_of;

constexpr const char* source = R"(#include <weft/for_each.hpp>
struct Model { Model* next; double* cells; double rate; } model;
double scaled(double x) { return model.next->rate * x; }
void step() { weft::for_each(9, [&](weft::Index i) { model.cells[i] = scaled(i); }); })";

using Rebuilding = Project;

TEST_F(Rebuilding, GivesTheSameBytesInAnotherFolder) {
  for (const std::string folder : {"one", "another"}) {
    fs::create_directory(path(folder));
    const std::string file = write(folder + "/a.cpp", source);
    ASSERT_THAT(cxx({"-O2", "-shared", "-fPIC", file, "-o", path(folder + "/plain.so")}),
                SucceedsQuietly());
    ASSERT_THAT(cxx({"-g", "-ffile-prefix-map=" + path(folder) + "=.", "-c", file, "-o",
                     path(folder + "/debug.o")}),
                SucceedsQuietly());
  }
  for (const std::string file : {"/plain.so", "/debug.o"})
    EXPECT_TRUE(contents_of(path("one" + file)) == contents_of(path("another" + file))) << file;
}

TEST_F(Rebuilding, AHeaderThatCMakePrecompilesForGccMayChange) {
  const auto compile = [&](const Arguments& rest) {
    Arguments command{installation.root / "bin/weft",
                      "c++-launcher",
                      "--weft-gcc=12",
                      "--",
                      "g++",
                      "-include",
                      path("all.hpp"),
                      "-c"};
    command.insert(command.end(), rest.begin(), rest.end());
    return tool::capture({command});
  };
  for (const std::string value : {"1", "22"}) {
    write("all.hpp", "#pragma once\nconstexpr int value = " + value + ";");
    ASSERT_THAT(compile({"-x", "c++-header", write("empty.cxx", ""), "-o", path("all.hpp.gch")}),
                SucceedsQuietly());
    EXPECT_THAT(
        compile({write("a.cpp", "static_assert(value == " + value + ");"), "-o", path("a.o")}),
        SucceedsQuietly());
  }
}

/// A Weft and a clang that a test may change. The parameter is whether ccache runs Weft's command.
class Ccache : public Project, public testing::WithParamInterface<bool> {
protected:
  void SetUp() override {
    if (!tool::capture({{"sh", "-c", "command -v ccache"}}).succeeded())
      GTEST_SKIP() << "skipped: there is no ccache";
    fs::create_directory(path("bin"));
    fs::create_directory(path("lib"));
    fs::copy(installation.root / "bin/weft", path("bin"));
    fs::create_symlink("weft", path("bin/weft-c++"));
    fs::copy(installation.plugin(), path("lib"));
    for (const std::string shared : {"include", "lib/libweft.so", "lib/libweft.so.0"})
      fs::create_symlink(installation.root / shared, path(shared));
    write("clang++", "#!/bin/sh\nexec \"$REAL_CLANG\" \"$@\"\n");
    fs::permissions(path("clang++"), fs::perms::owner_all);
    write("a.cpp", source);
    // ccache distrusts a file that is as new as the compilation.
    fs::last_write_time(path("a.cpp"), fs::file_time_type::clock::now() - std::chrono::minutes(1));
  }

  bool compiling_hits() const {
    Arguments command = GetParam() ? Arguments{"ccache", path("bin/weft-c++")}
                                   : Arguments{path("bin/weft"), "c++-launcher",
                                               "--weft-through=ccache", "--", "g++"};
    command.insert(command.end(), {"-MD", "-c", path("a.cpp"), "-o", path("a.o")});
    fs::remove(path("log"));
    EXPECT_THAT(tool::capture({command,
                               {{"CCACHE_DIR", path("ccache")},
                                {"CCACHE_STATSLOG", path("log")},
                                {"WEFT_CLANG", path("clang++")},
                                {"REAL_CLANG", tool::require_clang()}}}),
                SucceedsQuietly());
    return contents_of(path("log")).find("cache_hit") != std::string::npos;
  }

  void change(const std::string& file) const { std::ofstream(path(file), std::ios::app) << "\n"; }
};

TEST_P(Ccache, HitsUntilThePluginOrClangChanges) {
  EXPECT_FALSE(compiling_hits());
  EXPECT_TRUE(compiling_hits());
  for (const char* file : {"lib/libweft-plugin.so", "clang++"}) {
    EXPECT_THAT(contents_of(path("a.d")), testing::HasSubstr(path(file))) << "for make and ninja";
    change(file);
    EXPECT_FALSE(compiling_hits()) << file;
    EXPECT_TRUE(compiling_hits()) << file;
  }
}

INSTANTIATE_TEST_SUITE_P(InsideAndOutside, Ccache, testing::Bool());

} // namespace
} // namespace weft::detail::building
