// Weft as a user gets it, from a package or from git, in projects outside the checkout.
#include "../support/files.hpp"
#include "tests/building/project.hpp"

#include <sstream>

namespace weft::detail::building {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using weft::test::contents_of;

#ifdef __aarch64__
constexpr const char* machine = "aarch64";
#else
constexpr const char* machine = "x86_64";
#endif

std::string from_docs(const char* block) { return contents_of(fs::path(WEFT_DOCS_CODE) / block); }

/// Empty if there is no such program.
std::string path_of(const std::string& program) {
  const std::string found = tool::capture({{"sh", "-c", "command -v \"$0\"", program}}).out;
  return found.substr(0, found.find('\n'));
}

/// CMake wraps its messages.
std::string on_one_line(const std::string& text) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) line += word + " ";
  return line;
}

/// A folder with the README's program, which `expect_main_job` runs.
class UsersProject : public Project {
protected:
  void SetUp() override { write("main.cpp", from_docs("README/weft.cpp")); }

  Outcome call(const Arguments& arguments) const { return tool::capture({arguments, environment}); }

  Outcome configure(const std::string& source, Arguments options) const {
    options.insert(options.begin(), {WEFT_CMAKE, "-S", source, "-B", path("build")});
    return call(options);
  }
  Outcome make() const { return call({WEFT_CMAKE, "--build", path("build")}); }

  void expect_main_job(const std::string& program) const {
    EXPECT_THAT(call({path(program)}), Prints(StartsWith("2097152 on ")));
  }

  std::map<std::string, std::string> environment{{"CXX", "g++"}, {"WEFT_CACHE_DIR", path("cache")}};
};

class Packaged : public UsersProject {
protected:
  static void SetUpTestSuite() {
    shared.emplace();
    ASSERT_THAT(package(shared->path()), Succeeds());
    ASSERT_THAT(tool::capture({{"tar", "-xf", file("weft-", ".tar.gz"), "-C", shared->path()}}),
                Succeeds());
    fs::rename(file("weft-", machine), prefix());
  }
  static void TearDownTestSuite() { shared.reset(); }

  static Outcome package(const fs::path& output) {
    return tool::capture(
        {{WEFT_SOURCE_DIR "/tools/dev/package.sh", tool::Installation::current().root, output}});
  }

  /// Empty if there is none.
  static std::string file(const std::string& start, const std::string& end) {
    for (const auto& entry : fs::directory_iterator(shared->path()))
      if (const std::string name = entry.path().filename();
          name.starts_with(start) && name.ends_with(end))
        return entry.path();
    return "";
  }
  static std::string prefix() { return shared->path() / "moved"; }

  Outcome configure_sample(Arguments options) const {
    fs::copy(WEFT_SOURCE_DIR "/tests/packaging/project", path("sample"));
    options.insert(options.end(), {"-GNinja", "-DCMAKE_PREFIX_PATH=" + prefix()});
    return configure(path("sample"), options);
  }

  static inline std::optional<tool::TemporaryFolder> shared;
};

TEST_F(Packaged, TheSameBuildGivesTheSamePackages) {
  ASSERT_THAT(package(path("again")), Succeeds());
  for (const auto& entry : fs::directory_iterator(path("again")))
    EXPECT_TRUE(contents_of(entry) == contents_of(shared->path() / entry.path().filename()))
        << entry;
}

TEST_F(Packaged, TheTarballServesCMakeFromAnyFolderAndNeedsNothingOfTheBuild) {
  fs::copy(prefix(), path("a folder"),
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  write("CMakeLists.txt", from_docs("building/cmake.cmake"));
  ASSERT_THAT(configure(path(""), {"-GUnix Makefiles", "-DCMAKE_PREFIX_PATH=" + path("a folder")}),
              SucceedsQuietly());
  ASSERT_THAT(make(), SucceedsQuietly());
  expect_main_job("build/app");
  for (const char* program : {"build/app", "a folder/bin/weft", "a folder/lib/weft-selftest"})
    EXPECT_THAT(call({"ldd", path(program)}).out,
                AllOf(HasSubstr("libweft.so.0 => " + path("a folder")), Not(HasSubstr("metis"))));
}

TEST_F(Packaged, AStandardProgramLinksOneTargetToRunOnTheDevice) {
  write("main.cpp", from_docs("stdpar/standard-parallel-algorithms.cpp"));
  write("CMakeLists.txt", from_docs("stdpar/building.cmake"));
  ASSERT_THAT(configure(path(""), {"-GNinja", "-DCMAKE_PREFIX_PATH=" + prefix()}),
              SucceedsQuietly());
  ASSERT_THAT(make(), SucceedsQuietly());
  const Outcome outcome = call({path("build/app")});
  EXPECT_THAT(outcome, Prints("5000000\n"));
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Packaged, PkgConfigServesMakeAndMeson) {
  environment["PKG_CONFIG_PATH"] = prefix() + "/lib/pkgconfig";
  write("Makefile", from_docs("building/make-and-meson.make"));
  ASSERT_THAT(call({"make", "-C", path("")}), SucceedsQuietly());
  expect_main_job("main");

  environment["CXX"] = tool::require_clang();
  write("meson.build", from_docs("building/make-and-meson.meson"));
  ASSERT_THAT(call({"meson", "setup", path("build"), path("")}), Succeeds());
  ASSERT_THAT(call({"ninja", "-C", path("build")}), Succeeds());
  expect_main_job("build/app");
}

TEST_F(Packaged, DebiansRunTimeIsEnoughToRunAndItsDevelopmentPackageToBuild) {
  if (file("weft-dev", ".deb").empty()) GTEST_SKIP() << "skipped: this toolchain is not Debian's";
  for (const char* root : {"node", "login"})
    ASSERT_THAT(call({"dpkg-deb", "-x", file("weft-runtime", ".deb"), path(root)}), Succeeds());
  for (const char* name : {"weft-c-dev", "weft-dev"})
    ASSERT_THAT(call({"dpkg-deb", "-x", file(name, ".deb"), path("login")}), Succeeds());
  EXPECT_THAT(call({"dpkg-deb", "--field", file("weft-runtime", ".deb"), "Depends"}).out,
              AllOf(HasSubstr("libstdc++"), Not(HasSubstr("clang")), Not(HasSubstr("mpi"))));
  EXPECT_FALSE(fs::exists(path("node/usr/lib/weft/include")));

  write("CMakeLists.txt", from_docs("building/cmake.cmake"));
  ASSERT_THAT(configure(path(""), {"-GNinja", "-DCMAKE_PREFIX_PATH=" + path("login/usr")}),
              SucceedsQuietly());
  ASSERT_THAT(make(), Succeeds());
  EXPECT_THAT(call({path("login/usr/bin/weft-c++"), "--version"}).out, HasSubstr("clang"));
  fs::remove_all(path("login"));
  environment["LD_LIBRARY_PATH"] = path("node/usr/lib/" + std::string(machine) + "-linux-gnu");
  expect_main_job("build/app");
  EXPECT_THAT(call({path("node/usr/bin/weft"), "devices"}).out, HasSubstr("cpu"));
}

TEST_F(Packaged, CNeedsNeitherClangNorCxx) {
  std::string from = prefix();
  if (!file("weft-c-dev", ".deb").empty()) {
    for (const char* name : {"weft-runtime", "weft-c-dev"}) {
      ASSERT_THAT(call({"dpkg-deb", "-x", file(name, ".deb"), path("root")}), Succeeds());
      EXPECT_THAT(call({"dpkg-deb", "--field", file(name, ".deb"), "Depends"}).out,
                  Not(HasSubstr("clang")));
    }
    from = path("root/usr");
  }
  environment.insert({{"CC", "gcc"}, {"WEFT_CLANG", path("no clang")}});
  write("main.c", from_docs("c/c-and-fortran.c"));
  write("CMakeLists.txt", from_docs("c/building.cmake"));
  ASSERT_THAT(configure(path(""), {"-GNinja", "-DCMAKE_PREFIX_PATH=" + from}), SucceedsQuietly());
  ASSERT_THAT(make(), SucceedsQuietly());
  EXPECT_THAT(call({path("build/app")}), Prints("10\n"));

  environment["PKG_CONFIG_PATH"] = prefix() + "/lib/pkgconfig";
  ASSERT_THAT(call({"sh", "-c", "gcc \"$0\" -o \"$1\" $(pkg-config --cflags --libs weft-c)",
                    path("main.c"), path("main")}),
              SucceedsQuietly());
  EXPECT_THAT(call({path("main")}), Prints("10\n"));
}

TEST_F(Packaged, FortranGetsAModuleFromCMake) {
  if (path_of("gfortran").empty()) GTEST_SKIP() << "skipped: there is no gfortran";
  environment["FC"] = "gfortran";
  write("main.f90", from_docs("c/fortran.fortran"));
  write("CMakeLists.txt", from_docs("c/fortran.cmake"));
  ASSERT_THAT(configure(path(""), {"-GNinja", "-DCMAKE_PREFIX_PATH=" + prefix()}),
              SucceedsQuietly());
  ASSERT_THAT(make(), SucceedsQuietly());
  EXPECT_THAT(call({path("build/app")}), Prints(" 3 7 11\n"));
}

TEST_F(Packaged, OnlyTargetsWithKernelsLeaveGccAndTheyShareOpenMpWithIt) {
  const std::string nvcc = path_of("nvcc");
  ASSERT_THAT(configure_sample({"-DCMAKE_CUDA_COMPILER=" + nvcc}), Succeeds());
  ASSERT_THAT(make(), Succeeds());
  EXPECT_THAT(call({path("build/app")}),
              Prints(nvcc.empty() ? "gcc gcc2 clang8" : "gcc gcc2 clang8 nvcc7"));
  if (nvcc.empty()) GTEST_SKIP() << "skipped: there is no nvcc";
}

TEST_F(Packaged, MpicxxSanitizersAndCoverageReachThoseTargets) {
  if (path_of("mpicxx").empty()) GTEST_SKIP() << "skipped: there is no mpicxx";
  environment["CXX"] = "mpicxx";
  environment["CXXFLAGS"] = "-DWITH_MPI -DOMPI_SKIP_MPICXX -fsanitize=address,undefined --coverage";
  environment["ASAN_OPTIONS"] = "protect_shadow_gap=0";
  ASSERT_THAT(configure_sample({}), Succeeds());
  ASSERT_THAT(make(), Succeeds());
  EXPECT_THAT(call({path("build/app")}), Prints("gcc gcc2 clang18"));
  EXPECT_TRUE(fs::exists(path("build/CMakeFiles/solver.dir/solver.cpp.gcda")));
}

TEST_F(Packaged, WhatCannotWorkIsSaidAtConfigureTime) {
  write("CMakeLists.txt", from_docs("building/cmake.cmake") + R"(
    target_compile_options(app PRIVATE -fno-weak "$<$<CXX_COMPILER_ID:NVHPC>:-a;-fforeign>")
    add_library(checked INTERFACE)
    target_compile_definitions(checked INTERFACE _GLIBCXX_DEBUG)
    target_link_libraries(app PRIVATE checked)
    target_link_options(app PRIVATE -static))");
  const Outcome flags = configure(path(""), {"-GNinja", "-DCMAKE_PREFIX_PATH=" + prefix()});
  EXPECT_FALSE(flags.succeeded());
  EXPECT_THAT(on_one_line(flags.err),
              AllOf(HasSubstr("app cannot have -fno-weak"), HasSubstr("PRIVATE -fno-weak)"),
                    HasSubstr("cannot have -D_GLIBCXX_DEBUG"), HasSubstr("linked with -static"),
                    Not(HasSubstr("-fforeign"))));
  EXPECT_THAT(on_one_line(configure(path(""), {"-DWEFT_CLANG=" + path_of("g++")}).err),
              HasSubstr("cmake -DWEFT_CLANG="));
}

TEST_F(Packaged, GccRefusesAKernelThatWouldNeverRun) {
  const Outcome outcome = call({"g++", "-std=c++20", "-I" + prefix() + "/include", "-c",
                                path("main.cpp"), "-o", path("a.o")});
  EXPECT_FALSE(outcome.succeeded());
  EXPECT_THAT(outcome.err, HasSubstr("must be built with `weft c++`"));
}

using FromGit = UsersProject;

TEST_F(FromGit, FetchContentBuildsWeftInsideAGccProjectAndInstallsItsRunTime) {
  // The files as they are now, committed or not.
  const Arguments git{"git",
                      "--git-dir=" + path("weft.git"),
                      "-C",
                      WEFT_SOURCE_DIR,
                      "--work-tree=.",
                      "-c",
                      "user.name=test",
                      "-c",
                      "user.email=test"};
  ASSERT_THAT(call({"git", "init", "--bare", "--initial-branch=main", path("weft.git")}),
              Succeeds());
  for (Arguments step : {Arguments{"add", "--", "CMakeLists.txt", "LICENSE", "README.md", "cmake",
                                   "docs", "examples", "include", "src", "tools"},
                         Arguments{"commit", "--no-gpg-sign", "-m", "Weft"}}) {
    step.insert(step.begin(), git.begin(), git.end());
    ASSERT_THAT(call(step), Succeeds());
  }

  std::string lists = from_docs("building/cmake.cmake");
  const std::string finding = "find_package(weft REQUIRED)";
  lists.replace(lists.find(finding), finding.size(), from_docs("building/cmake-2.cmake"));
  write("CMakeLists.txt", lists + "install(TARGETS app)\n");
  environment["CMAKE_PREFIX_PATH"] = WEFT_PREFIX_PATH;
  environment["CMAKE_BUILD_PARALLEL_LEVEL"] = "2";
  // To be quick, Weft is built without optimisation, and most of it from the objects that exist.
  std::string options = "-DWEFT_WITH_MPI=OFF;-DWEFT_LIBCLC=" WEFT_LIBCLC;
  std::string launcher;
  if (std::getenv("WEFT_TEST_THOROUGH") == nullptr) {
    options += ";-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON";
    launcher = WEFT_SOURCE_DIR "/tests/packaging/reuse_objects.sh;" + installation.root.string();
  }
  ASSERT_THAT(configure(path(""),
                        {"-GNinja", "-DWEFT_URL=file://" + path("weft.git"),
                         "-DWEFT_CLANG=" + tool::require_clang().string(), "-DWEFT_BUILD_TYPE=None",
                         "-DCMAKE_INSTALL_RPATH=$ORIGIN/../lib", "-DWEFT_CMAKE_OPTIONS=" + options,
                         "-DCMAKE_CXX_COMPILER_LAUNCHER=" + launcher}),
              Succeeds());
  ASSERT_THAT(make(), Succeeds());
  expect_main_job("build/app");
  EXPECT_THAT(make().out, Not(HasSubstr("Building CXX")));
  EXPECT_FALSE(fs::exists(path("build/_deps/weft-build/build/lib/libweft-c.so")));
  EXPECT_TRUE(fs::exists(path("build/_deps/weft-build/build/lib/libweft.so")));

  ASSERT_THAT(call({WEFT_CMAKE, "--install", path("build"), "--prefix", path("installed")}),
              Succeeds());
  fs::remove_all(path("build"));
  fs::remove_all(path("cache"));
  expect_main_job("installed/bin/app");
}

} // namespace
} // namespace weft::detail::building
