// Kernels that call functions in other objects, archives and shared libraries.
#include "project.hpp"

namespace weft::detail::building {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Prints what `outer` gives in a kernel and on the host, or why it cannot.
constexpr const char* caller = R"(#include <weft/array.hpp>
#include <weft/for_each.hpp>
#include <cstdio>
int outer(int);
extern "C" int ENTRY() try {
  weft::Array<int> a(1, 1);
  weft::for_each(1, [=](weft::Index i) { a[i] = outer(a[i]); });
#ifdef ONLY_KERNELS_CALL_IT
  std::printf("%d ", a.get(0));
#else
  int (*volatile on_host)(int) = outer;
  std::printf("%d=%d ", a.get(0), on_host(1));
#endif
  return 0;
} catch (const std::exception& error) {
  return std::puts(error.what()), 0;
})";

class Libraries : public Project {
protected:
  void SetUp() override {
    write("caller.cpp", caller);
    write("outer.cpp", "int inner(int); static int calls = 1; void call() { ++calls; }\n"
                       "int outer(int x) { return inner(x) + calls; }");
    write("inner.cpp", "int inner(int x) { return VALUE * x; }");
  }

  /// Returns the path of what it makes.
  std::string made(const std::string& name, Arguments arguments) const {
    arguments.insert(arguments.end(), {"-o", path(name)});
    EXPECT_THAT(cxx(arguments), SucceedsQuietly()) << name;
    return path(name);
  }
  std::string inner_library(const std::string& name, const std::string& value,
                            const std::string& flag = "-O2") const {
    return made(name, {"-shared", "-fPIC", "-DVALUE=" + value, flag, path("inner.cpp")});
  }
  std::string outer_library() const {
    return made("outer.so",
                {"-shared", "-fPIC", path("outer.cpp"), inner_library("inner.so", "10")});
  }
};

TEST_F(Libraries, AnArchiveGivesWhatOnlyAKernelCallsUnderEachLinkerAndAfterStripping) {
  const std::string outer =
      made("outer.o", {"-c", "-O2", "-ffunction-sections", path("outer.cpp")});
  const std::string inner = made("inner.o", {"-xc++", "-c", "-g", "-DVALUE=10", path("inner.cpp")});
  ASSERT_THAT(tool::capture({{std::string(WEFT_LLVM_TOOLS) + "/llvm-ar", "rc", path("both.a"),
                              outer, inner}}),
              SucceedsQuietly());
  const std::string main =
      made("main.o", {"-c", "-DENTRY=main", "-DONLY_KERNELS_CALL_IT", "-w", path("caller.cpp")});
  for (const char* linker : {"-fuse-ld=lld", "-fuse-ld=bfd"}) {
    ASSERT_THAT(build({main, path("both.a"), linker, "-s", "-Wl,--gc-sections"}),
                SucceedsQuietly());
    EXPECT_THAT(run(), Prints("11 ")) << linker;
  }
  ASSERT_THAT(
      build({main, "-O2", "-flto=thin", "-DVALUE=20", path("outer.cpp"), path("inner.cpp")}),
      SucceedsQuietly());
  EXPECT_THAT(run(), Prints("21 "));
}

TEST_F(Libraries, WorkAfterPatchelfHasMovedTheirNotes) {
  if (!tool::capture({{"sh", "-c", "command -v patchelf"}}).succeeded())
    GTEST_SKIP() << "skipped: there is no patchelf";
  const std::string library = inner_library("inner.so", "10");
  for (const char* linker : {"-fuse-ld=lld", "-fuse-ld=bfd"}) {
    ASSERT_THAT(
        build({"-DENTRY=main", "-w", linker, path("caller.cpp"), path("outer.cpp"), library}),
        SucceedsQuietly());
    std::string loader = tool::capture({{"patchelf", "--print-interpreter", path("program")}}).out;
    loader = std::string(500, '/') + loader.substr(0, loader.find('\n'));
    ASSERT_THAT(tool::capture({{"patchelf", "--set-interpreter", loader, path("program")}}),
                SucceedsQuietly());
    ASSERT_THAT(tool::capture({{"patchelf", "--add-rpath", loader, library}}), SucceedsQuietly());
    EXPECT_THAT(run(), Prints("11=11 ")) << linker;
  }
}

TEST_F(Libraries, AKernelCallsWhatTheHostDoesWhenALibraryIsRebuiltOrOverridden) {
  // Such a program has stubs of its own for a library's functions.
  ASSERT_THAT(
      build({"-DENTRY=main", "-w", "-fno-pic", "-no-pie", path("caller.cpp"), outer_library()}),
      SucceedsQuietly());
  EXPECT_THAT(run(), Prints("11=11 "));
  inner_library("inner.so", "20");
  EXPECT_THAT(run(), Prints("21=21 ")) << "the cache's key covers the library";

  const auto preloading = [&](const std::string& library) {
    return tool::capture(
        {{path("program")}, {{"LD_PRELOAD", library}, {"WEFT_CACHE_DIR", path("cache")}}});
  };
  EXPECT_THAT(preloading(inner_library("other.so", "30")), Prints("31=31 "));
  EXPECT_THAT(preloading(inner_library("bare.so", "40", "-fno-weft-embed")),
              Prints(AllOf(HasSubstr("`inner(int)`, for which the program holds no device code"),
                           HasSubstr("in outer() at outer.cpp:2"), HasSubstr("weft c++"))));
}

TEST_F(Libraries, PluginsWithNamesakesEachCallTheirOwn) {
  const std::string kernel = made("kernel.o", {"-c", "-fPIC", "-DENTRY=entry", path("caller.cpp")});
  for (const std::string value : {"10", "20"})
    made(value + ".so", {"-shared", "-fPIC", kernel, path("outer.cpp"), path("inner.cpp"),
                         "-DVALUE=" + value, value == "10" ? "-O2" : "-fvisibility=hidden"});
  ASSERT_THAT(build({write("main.cpp", R"(#include <dlfcn.h>
    int main(int count, char** paths) {
      for (int next = 1; next < count; ++next)
        reinterpret_cast<int (*)()>(dlsym(dlopen(paths[next], RTLD_NOW), "entry"))();
    })")}),
              SucceedsQuietly());
  EXPECT_THAT(run({path("10.so"), path("20.so"), path("10.so")}), Prints("11=11 21=21 11=11 "));
}

TEST_F(Libraries, TheToolsLinkAsTheProgramWill) {
  ASSERT_THAT(build({"-DENTRY=main", "-w", path("caller.cpp"), outer_library()}),
              SucceedsQuietly());
  const std::string weft = installation.root / "bin/weft";
  EXPECT_THAT(tool::capture({{weft, "inspect", path("program"), "--emit", "ir"}}),
              Prints(AllOf(testing::ContainsRegex("mul [^\n]*10"),
                           testing::Not(testing::ContainsRegex("call [^\n]*(inner|outer)")))));
  ASSERT_THAT(tool::capture({{weft, "precompile", path("program"), "--target", lowest_cpu_level,
                              "--output", path("kernels")}}),
              SucceedsQuietly());
  EXPECT_THAT(tool::capture({{path("program")},
                             {{"WEFT_PRECOMPILED", path("kernels")},
                              {"WEFT_CACHE_SIZE", "0"},
                              {"WEFT_DEVICE", "cpu"},
                              {"WEFT_LOG", "jit"}}}),
              Prints("11=11 "));
}

TEST_F(Libraries, CCodeAndItsVariablesServeKernels) {
  const std::string c = made("outer.o", {"-xc", "-c", write("outer.c", R"(
    static struct { int steps[2]; const char* unused; } state = {{5, 6}, ""};
    void reset(void) { state.steps[1] = 0; }
    int outer(int x) __asm__("_Z5outeri");
    int outer(int x) { return state.steps[x]; })")});
  ASSERT_THAT(build({"-DENTRY=main", "-w", path("caller.cpp"), c}), SucceedsQuietly());
  EXPECT_THAT(run(), Prints("6=6 "));
}

} // namespace
} // namespace weft::detail::building
