// What goes into a record's bitcode, and what stays out.
#include "workbench.hpp"

#include <gmock/gmock.h>

namespace weft::detail::plugin {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string ir_of(const std::string& source, const Arguments& flags = {}) {
  const Workbench bench;
  return bench.ir(bench.records(bench.compile(source, flags)).at(0));
}

auto defines(const std::string& symbol) { return ContainsRegex("define internal [^\n]*" + symbol); }
auto declares(const std::string& symbol) { return ContainsRegex("declare [^\n]*" + symbol); }

TEST(Bitcode, OnlyAPragmaStopsALoopFromBeingUnrolled) {
  const auto source = [](const std::string& pragma) {
    return "void f(Array<int> a) { run([=](Index i) {\n" + pragma +
           "\nfor (int k = 0; k < 4; ++k) a[i] += a[k]; }); }";
  };
  EXPECT_THAT(ir_of(source(""), {"-O1"}), Not(HasSubstr("unroll.disable")));
  EXPECT_THAT(ir_of(source("#pragma nounroll"), {"-O2"}), HasSubstr("unroll.disable"));
}

TEST(Bitcode, TakesACallWithACleanUpToAFunctionThatLaterProvesNotToThrow) {
  const std::string source = R"(
    int later(int);
    struct Guard { int* cell; ~Guard() { *cell += 1; } };
    void f(Array<int> a) {
      run([=](Index i) {
        const Guard guard{&a[i]};
        if (weft::in_kernel()) a[i] = later(1);
      });
    }
    int later(int x) { return x; })";
  EXPECT_THAT(ir_of(source, {"-O2"}), defines("later"));
}

TEST(Bitcode, HoldsTheBodyAndAllThatItReaches) {
  const std::string ir = ir_of(R"(
    int elsewhere(int);
    int unrelated(int x) { return x; }
    [[gnu::weak]] int replaceable(int x) { return x; }
    int recursive(int x) { return x > 0 ? recursive(x - 1) : elsewhere(x); }
    inline int helper(int x) { return recursive(x) + replaceable(x); }
    struct Cell { int value; Cell(int); };
    Cell::Cell(int x) : value(x) {}
    void f(Array<int, 2> a) {
      weft::for_each(a.shape(), [=](Index i, Index j) { a(i, j) = helper(Cell(1).value); });
    })");
  EXPECT_THAT(ir, ContainsRegex("define dso_local void @weft.body\\(ptr[^,]*, i64[^,]*, i64"));
  EXPECT_THAT(ir, defines("helper"));
  EXPECT_THAT(ir, defines("recursive"));
  EXPECT_THAT(ir, defines("4CellC2"));
  EXPECT_THAT(ir, declares("elsewhere"));
  EXPECT_THAT(ir, declares("replaceable"));
  EXPECT_THAT(ir, declares("weft_step"));
  EXPECT_THAT(ir, Not(HasSubstr("unrelated")));
}

TEST(Bitcode, LeavesOutWhatOnlyTheHostRuns) {
  for (const char* level : {"-O0", "-O2"}) {
    const std::string ir = ir_of(R"(
      void host_only(), kernel_only();
      void f(Array<int> a, bool flag) {
        run([=](Index i) {
          const Array<int> copy = a;
          if (!weft::in_kernel() && flag) host_only();
          const bool on_host = !weft::in_kernel() && flag;
          on_host ? host_only() : kernel_only();
          if (weft::in_kernel()) return;
          for (;;) host_only();
        });
      })",
                                 {level});
    EXPECT_THAT(ir, declares("kernel_only")) << level;
    EXPECT_THAT(ir, Not(ContainsRegex("host_only|in_kernel|retain|release"))) << level;
  }
}

TEST(Bitcode, CopiesConstantsButNoVariable) {
  const std::string ir = ir_of(R"(#include <array>
    int measure();
    inline int third(int x) { return x / 3; }
    struct Pair { int a, b; constexpr Pair(int x) : a(x), b(x) {} };
    struct Cached { mutable int value; };
    constexpr std::array<int, 2> table{11, 12};
    const Pair constructed(13);
    constexpr std::initializer_list<int> list{14, 15};
    constexpr int (*functions[])(int) = {third};
    int counter = 1;
    static int hidden = 2;
    const int measured = measure();
    const Cached cached{3};
    extern const int outside;
    thread_local int mine = 4;
    extern const int replaceable [[gnu::weak]] = 5;
    void f(int* out) {
      run([=](Index i) {
        static const short local[] = {16, 17};
        const Pair* pair = &constructed;
        *out = table[i] + pair->a + list.begin()[i] + local[i] + functions[i](1) + counter +
               hidden + measured + cached.value + outside + mine + (&replaceable)[i];
      });
    })");
  for (const char* values :
       {"i32 11, i32 12", "i32 13, i32 13", "i32 14, i32 15", "i16 16, i16 17"})
    EXPECT_THAT(ir, ContainsRegex(std::string("= internal constant [^\n]*") + values));
  EXPECT_THAT(ir, defines("third"));
  for (const char* name :
       {"counter", "_ZL6hidden", "_ZL8measured", "_ZL6cached", "outside", "replaceable"})
    EXPECT_THAT(ir, HasSubstr(std::string("@") + name + " = external "));
  EXPECT_THAT(ir, HasSubstr("@mine = external thread_local "));
}

TEST(Bitcode, HasLineTablesAndOnlyWithGTheUsersVariables) {
  for (const std::string debug : {"-g0", "-g"}) {
    const std::string ir = ir_of(R"(
      namespace physics { namespace { template <class T> T damping(T x) {
        return x / 2;
      } } }
      void f(std::vector<int> v, int* out) { run([=](Index i) { *out = physics::damping(v[i]); }); }
      )",
                                 {debug, "-O1"});
    EXPECT_THAT(ir, ContainsRegex("name: \"physics::damping\"[^\n]* line: 2,"));
    EXPECT_THAT(ir, HasSubstr("name: \"std::vector::operator[]\""));
    EXPECT_THAT(ir, HasSubstr("name: \"f::lambda\""));
    EXPECT_THAT(ir, HasSubstr("!DILocation(line: 3,"));
    if (debug == "-g") {
      EXPECT_THAT(ir, HasSubstr("!DILocalVariable(name: \"x\", arg: 1"));
      EXPECT_THAT(ir, Not(ContainsRegex("name: \"(__n|push_back)\"")));
      continue;
    }
    EXPECT_THAT(ir, HasSubstr("!DIFile(filename: \"user.cpp\", directory: \"\")"));
    EXPECT_THAT(ir, Not(ContainsRegex("#dbg_|DILocalVariable|DI(Basic|Composite|Derived)Type")));
  }
}

TEST(Bitcode, NamesALambdaAfterTheFunctionThatHoldsIt) {
  const std::string ir = ir_of(R"(
    struct Solver {
      template <class T> const weft::Shape<1>* step(T) const& {
        return [] { return [](auto none) { return none; }(nullptr); }();
      }
    };
    inline auto twice = [](int x) { return 2 * x; };
    void f(Solver solver) { run([=](Index i) { solver.step(twice(i)); }); })");
  EXPECT_THAT(ir, HasSubstr("name: \"Solver::step\""));
  EXPECT_THAT(ir, ContainsRegex("name: \"Solver::step::lambda\".*name: \"Solver::step::lambda\""));
  EXPECT_THAT(ir, HasSubstr("name: \"twice::lambda\""));
}

TEST(Bitcode, KeepsWhatTheOptimiserNeeds) {
#ifdef __aarch64__
  // Arm's callers copy a large argument themselves, so only the result's type is in an attribute.
  const std::string flag = "-march=armv8.2-a+sve", feature = "+sve", passed = "sret";
#else
  const std::string flag = "-mavx2", feature = "+avx2", passed = "byval";
#endif
  const std::string ir = ir_of(R"(
    struct Big { float values[32]; };
    Big copied(Big big) { return big; }
    void f(float* out) {
      run([=](Index n) {
        #pragma clang loop unroll_count(3)
        for (Index i = 0; i < n; ++i) out[i] += copied({}).values[i];
      });
    })",
                               {"-O2", "-ffast-math", flag});
  EXPECT_THAT(ir, HasSubstr("!tbaa"));
  EXPECT_THAT(ir, HasSubstr("\"llvm.loop.unroll.count\", i32 3"));
  EXPECT_THAT(ir, HasSubstr("fadd fast"));
  EXPECT_THAT(ir, HasSubstr(feature));
  EXPECT_THAT(ir, HasSubstr(passed + "({ [32 x float] })"));
}

TEST(Bitcode, IsValidWithExceptionsVirtualCallsAndLabels) {
  const std::string ir = ir_of(R"(#include <stdexcept>
    struct Shape { virtual int sides() const { return 3; } virtual ~Shape() = default; };
    int jumps(int i) { static void* const to[] = {&&a, &&b}; goto *to[i]; a: return 1; b: return 2; }
    void f(int* out) {
      run([=](Index i) {
        try {
          const Shape shape;
          if (i > jumps(0)) throw std::out_of_range("far");
        } catch (const std::exception&) { *out = 1; }
      });
    })",
                               {"-O2"});
  EXPECT_THAT(ir, HasSubstr("landingpad"));
  EXPECT_THAT(ir, defines("5Shape5sides"));
  EXPECT_THAT(ir, declares("jumps"));
}

} // namespace
} // namespace weft::detail::plugin
