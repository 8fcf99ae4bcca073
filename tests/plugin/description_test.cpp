// What the plugin says about a kernel's closure, name and place.
#include "workbench.hpp"

#include <gmock/gmock.h>

#include <random>

namespace weft::detail::plugin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

std::vector<contract::Description> describe(const std::string& source) {
  const Workbench bench;
  std::vector<contract::Description> descriptions;
  for (const auto& record : bench.records(bench.compile(source, {"-w"})))
    descriptions.push_back(record.description);
  return descriptions;
}

/// Each as "offset kind name: type". A view's kind has its rank and its element's size.
Lines pointers(const contract::Description& description) {
  constexpr std::array kinds{"view", "raw", "reference", "self", "elements"};
  Lines lines;
  for (const contract::CapturedPointer& pointer : description.pointers) {
    std::string kind = kinds.at(static_cast<std::size_t>(pointer.kind));
    if (pointer.rank != 0 || pointer.element_size != 0)
      kind += std::to_string(pointer.rank) + 'x' + std::to_string(pointer.element_size);
    lines.push_back(std::to_string(pointer.offset) + ' ' + kind + (pointer.in_union ? "? " : " ") +
                    pointer.name + ": " + pointer.type);
  }
  return lines;
}

Lines tables(const contract::Description& description) {
  Lines lines;
  for (const auto& [offset, size] : description.tables)
    lines.push_back(std::to_string(offset) + '+' + std::to_string(size));
  return lines;
}

std::string origin(const contract::Description& description) {
  return description.name + ' ' + description.file + ':' + std::to_string(description.line);
}

TEST(Description, ListsEachKindOfCapture) {
  const auto kernels = describe(R"(#include <weft/scalar.hpp>
    struct Solver {
      Array<float> cells;
      void by_pointer() { run([this](Index) {}); }
      void by_value() { run([*this](Index) {}); }
    };
    void f(Array<const short, 3> u, weft::Scalar<double> s, double x, int* p, Solver solver) {
      run([x, u, s](Index) {});
      run([&x, &u, p, next = p + 1](Index) {});
      run([](Index) {});
      solver.by_pointer();
      solver.by_value();
    })");
  ASSERT_EQ(kernels.size(), 5);
  EXPECT_THAT(pointers(kernels[0]), ElementsAre("0 self this: Solver *"));
  EXPECT_THAT(pointers(kernels[1]), ElementsAre("0 view1x4 cells: weft::Array<float>"));
  EXPECT_THAT(pointers(kernels[2]), ElementsAre("8 view3x2 u: weft::Array<const short, 3>",
                                                "72 view0x8 s: weft::Scalar<double>"));
  EXPECT_EQ(kernels[2].closure_size, 88);
  EXPECT_THAT(pointers(kernels[3]),
              ElementsAre("0 reference x: double", "8 reference u: weft::Array<const short, 3>",
                          "16 raw p: int *", "24 raw next: int *"));
  EXPECT_THAT(pointers(kernels[4]), IsEmpty());
  EXPECT_EQ(kernels[4].closure_size, 1);
}

TEST(Description, NamesPointersAsTheUserWouldWriteThem) {
  const auto kernels = describe(R"(
    struct Base { char tag; int* ids; };
    struct Mesh : Base { Array<int> cells; struct { double* at; } ends[2]; const int& count; };
    struct Shared { int* shared; };
    struct Shape : virtual Shared { virtual void area(); };
    void f(Mesh mesh, std::vector<double> weights, std::string_view label, Shape shape, int* p) {
      run([mesh](Index) {});
      run([weights, label](Index) {});
      run([shape](Index) {});
      const auto inner = [p] {};
      run([inner](Index) {});
    })");
  ASSERT_EQ(kernels.size(), 4);
  EXPECT_THAT(pointers(kernels[0]),
              ElementsAre("8 raw mesh.ids: int *", "16 view1x4 mesh.cells: weft::Array<int>",
                          "48 raw mesh.ends[0].at: double *", "56 raw mesh.ends[1].at: double *",
                          "64 reference mesh.count: int"));
  EXPECT_THAT(pointers(kernels[1]), ElementsAre("0 elements weights: std::vector<double>",
                                                "8 raw weights: std::vector<double>",
                                                "16 raw weights: std::vector<double>",
                                                "32 raw label: std::basic_string_view<char>"));
  EXPECT_THAT(pointers(kernels[2]),
              ElementsAre("0 raw shape: class with a virtual table", "8 raw shape.shared: int *"));
  EXPECT_THAT(pointers(kernels[3]), ElementsAre("0 raw inner.p: int *"));
}

TEST(Description, KeepsAViewInAUnionOnlyIfTheMembersAgree) {
  const auto kernels = describe(R"(#include <optional>
    #include <variant>
    using Either = std::variant<Array<float>, Array<float, 2>>;
    using Alike = std::variant<Array<float>, Array<int>, double>;
    union Mixed { Array<float> array; float* plain; ~Mixed(); Mixed(const Mixed&); };
    void f(std::optional<Array<float>> maybe, Either either, Alike alike, Mixed mixed) {
      run([maybe](Index) {});
      run([either](Index) {});
      run([alike](Index) {});
      run([mixed](Index) {});
    })");
  ASSERT_EQ(kernels.size(), 4);
  EXPECT_THAT(pointers(kernels[0]),
              ElementsAre("0 view1x4? maybe: std::optional<weft::Array<float>>"));
  EXPECT_THAT(pointers(kernels[1]), ElementsAre(testing::StartsWith("0 raw? either: ")));
  EXPECT_THAT(pointers(kernels[2]), ElementsAre(testing::StartsWith("0 view1x4? alike: ")));
  EXPECT_THAT(pointers(kernels[3]), ElementsAre("0 raw? mixed.array: weft::Array<float>"));
}

TEST(Description, ListsOutermostArraysAsTables) {
  const auto kernels = describe(R"(#include <array>
    struct Row { int values[3]; };
    struct alignas(64) Tables { char first; Row rows[2]; union { char a[4]; short b[6]; }; };
    void f(Tables tables, std::array<double, 1000000>& big, Array<int, 2> a) {
      run([tables](Index) {});
      run([a, big](Index) {});
    })");
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_THAT(tables(kernels[0]), ElementsAre("4+24", "28+12"));
  EXPECT_EQ(kernels[0].closure_alignment, 64);
  EXPECT_THAT(tables(kernels[1]), ElementsAre("48+8000000"));
}

TEST(Description, NamesTheFunctionThatHoldsTheLambda) {
  const auto kernels = describe(R"(
    namespace physics { namespace { template <class T> void relax() { run([](Index) {}); } } }
    template <class T> struct Solver { Solver() { [] { run([](Index) {}); }(); } };
    template <class T> struct Scale { void operator()(Index) const {} };
    const auto global = [](Index) {};
    void f() { physics::relax<int>(); Solver<int>(); run(Scale<int>()); run(global); })");
  Lines origins;
  for (const auto& kernel : kernels) origins.push_back(origin(kernel));
  EXPECT_THAT(origins, ElementsAre("physics::relax user.cpp:2", "Solver::Solver user.cpp:3",
                                   "Scale user.cpp:4", "lambda user.cpp:5"));
}

TEST(Description, SeesThroughWeftsOwnClosures) {
  const auto kernels = describe(R"(#include <weft/algorithm/reduce.hpp>
    namespace weft::detail { // Being in Weft's namespace does not make this Weft's code.
    void fold(double* host) {
      for_each(Shape<4>(), [host](Index, Index, Index, Index) {});
      transform_reduce(1, 0.0, std::plus<>{}, [host](Index) { return *host; });
    } })");
  Lines origins;
  Lines captures;
  for (const auto& kernel : kernels) {
    if (kernel.file != "user.cpp") continue;
    origins.push_back(origin(kernel));
    captures.push_back(pointers(kernel).at(0));
  }
  // The probe of the box's dimensions has its direction in front of the body.
  EXPECT_EQ(std::erase(captures, "32 raw host: double *"), 1U);
  EXPECT_THAT(captures, testing::Each("0 raw host: double *"));
  EXPECT_THAT(origins, testing::Contains("weft::detail::fold user.cpp:4"));
  EXPECT_THAT(origins, testing::Contains("weft::detail::fold user.cpp:5"));
}

/// Writes structs with random members, and keeps the path of each one's pointers.
class RandomStructs {
public:
  std::string source;
  std::vector<Lines> paths;

  void add() {
    const std::string name = 'S' + std::to_string(paths.size());
    Lines mine;
    source += "struct " + name;
    if (!paths.empty() && pick(3) == 0) {
      const std::size_t base = pick(paths.size());
      source += " : S" + std::to_string(base);
      mine = paths[base];
    }
    source += " {";
    for (std::size_t left = 1 + pick(4); left > 0; --left)
      add_member(name + '_' + std::to_string(left), mine);
    source += "};\n";
    paths.push_back(mine);
  }

private:
  std::size_t pick(std::size_t count) { return random_() % count; }

  void add_member(const std::string& name, Lines& mine) {
    constexpr std::array plain{"char", "short", "long double", "alignas(32) int"};
    std::string type = plain.at(pick(plain.size()));
    Lines inner;
    if (const std::size_t choice = pick(5); choice < 2) {
      type = choice == 0 ? "int*" : "Array<int, 2>";
      inner = {""};
    } else if (choice == 2 && !paths.empty()) {
      const std::size_t nested = pick(paths.size());
      type = 'S' + std::to_string(nested);
      for (const std::string& path : paths[nested]) inner.push_back('.' + path);
    }
    const bool is_array = pick(4) == 0;
    source += type + ' ' + name + (is_array ? "[2];" : ";");
    for (const std::string& element : is_array ? Lines{name + "[0]", name + "[1]"} : Lines{name})
      for (const std::string& path : inner) mine.push_back(element + path);
  }

  std::mt19937 random_{7}; // NOLINT(bugprone-random-generator-seed): every run is the same.
};

TEST(Description, AgreesWithOffsetofOnRandomStructs) {
  RandomStructs structs;
  std::string launches;
  for (int index = 0; index < 60; ++index) {
    structs.add();
    launches += "void f(S" + std::to_string(index) + " s) { run([s](Index) {}); }\n";
  }
  const auto kernels = describe(structs.source + launches);
  ASSERT_EQ(kernels.size(), structs.paths.size());

  std::string checks;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    Lines paths;
    for (const contract::CapturedPointer& pointer : kernels[index].pointers) {
      paths.push_back(pointer.name.substr(std::string_view("s.").size()));
      checks += "static_assert(__builtin_offsetof(S" + std::to_string(index) + ", " + paths.back() +
                ") == " + std::to_string(pointer.offset) + ");\n";
    }
    EXPECT_EQ(paths, structs.paths[index]);
  }
  EXPECT_NO_THROW(describe(structs.source + checks));
}

} // namespace
} // namespace weft::detail::plugin
