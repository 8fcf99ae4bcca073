/// The compiler library's interface: functions from bytes to bytes.
#pragma once

#include "contract/plan.hpp"
#include "contract/remarks.hpp"

#include <cstddef>

namespace weft::detail::contract {

/// An import, and the export that it stands for.
struct Link {
  SymbolPlace from;
  SymbolPlace to;
};

struct AnalysisRequest {
  Record record;
  std::vector<Code> units;
  std::vector<Link> links;
  Assumptions assumptions;
  Checks checks = Checks::none;
  bool keeps_loops = false;  ///< Loops stay as the source has them.
  std::string dump_folder{}; ///< If there is one, it exists, and gets the IR after each pass.

  const Code& file(std::uint32_t number) const {
    return number == 0 ? record.code : units.at(number - 1);
  }
  auto fields() {
    return std::tie(record, units, links, assumptions, checks, keeps_loops, dump_folder);
  }
};

/// What *analyse* makes of an `AnalysisRequest`.
struct Analysis {
  /// If the kernel cannot run on any device: why, as indented lines. The rest is then empty.
  std::string refusal;
  Description description; ///< Of the extended closure.
  Plan plan;
  std::string bitcode; ///< The body as one checked function, for `CompileRequest`.
  /// With a refusal: words whose pins may lift it.
  std::vector<Route> questions{};

  auto fields() { return std::tie(refusal, description, plan, bitcode, questions); }
};

/// What a device may have: most are for OpenCL and Vulkan alone. Weft emulates
/// what is missing, or refuses the kernel.
enum Feature : std::uint32_t {
  float64 = 1U << 0,
  fused_multiply_add = 1U << 1,
  exact_division = 1U << 2, ///< And square root.
  small_integers = 1U << 3, ///< Loads and stores of 1 and 2 bytes.
  local_views = 1U << 4,    ///< Local memory can be seen as more than one type.
  atomics64 = 1U << 5,
  local_atomics64 = 1U << 6,
  atomic_add_float32 = 1U << 7,
  atomic_add_float64 = 1U << 8,
  // Modes that Vulkan code has to ask for.
  denormals32 = 1U << 9,
  denormals64 = 1U << 10,
  special_values = 1U << 11, ///< Signed zeros, infinities and NaN.
  nearest_rounding = 1U << 12,
  /// The driver makes a loop of a group's items, and vectorises that.
  items_in_loops = 1U << 13,
  /// Programmatic dependent launch: in a graph, a kernel can start before the last one has ended.
  dependent_launches = 1U << 14,
  /// The driver runs a subgroup in a CPU's vector lanes, and a branch as a mask on them.
  items_in_lanes = 1U << 15,
  /// It has faster atomics, which work only in its own memory.
  device_memory_atomics = 1U << 16,
  // Matrix instructions.
  nvidia_matrices = 1U << 17,
  amd_matrices = 1U << 18,
  cooperative_matrices = 1U << 19,
  /// Four subgroups multiply panels in local memory together. Code that does runs on no other GPU.
  panel_products = 1U << 20,
  /// Copies from global to local memory can run beside a thread.
  asynchronous_copies = 1U << 21,
};

/// What every GPU of an architecture has. The matrix instructions of AMD's gfx90a flush denormals.
inline std::uint32_t features_of(std::string_view architecture) {
  if (architecture.starts_with("sm_"))
    return architecture.starts_with("sm_7") ? 0U : nvidia_matrices | asynchronous_copies;
  return architecture == "gfx942" || architecture == "gfx950" ? amd_matrices : 0U;
}

/// What to make code for.
struct TargetSpec {
  std::string backend;      ///< As in `DeviceInfo`.
  std::string architecture; ///< An LLVM processor name, "native" for the CPU present, or "spirv".
  std::uint32_t subgroup_size = 0; ///< 1 if the device has no subgroups that Weft can use.
  /// A larger argument block goes to device memory, and the kernel takes only its address.
  std::uint32_t max_direct_arguments = 0;
  std::uint32_t features = 0;

  bool has(Feature feature) const { return (features & feature) != 0; }
  auto fields() {
    return std::tie(backend, architecture, subgroup_size, max_direct_arguments, features);
  }
};

/// What is true of one `PointerUse` at a launch. All zeros claims nothing.
struct PointerFacts {
  /// Uses in different classes never overlap unless both are only read. Class 0 may overlap any.
  std::uint8_t alias_class = 0;
  std::uint8_t aligned = 0;      ///< 1 if the address is a multiple of `wide_access_bytes`.
  std::uint8_t unit_strides = 0; ///< A bit for each dimension of a view whose stride is 1.
  std::uint8_t aligned_strides =
      0; ///< Likewise, whose stride is a multiple of `wide_access_bytes`.
  /// 1 if these bytes, which are in a union, do not point to device memory. To follow them fails.
  std::uint8_t foreign = 0;
  /// 1 if Weft allocated it as `Memory::device`. It is said only for `device_memory_atomics`.
  std::uint8_t in_device_memory = 0;

  bool operator==(const PointerFacts&) const = default;
};

inline constexpr std::uint32_t wide_access_bytes = 16;

/// Indices, extents and strides below this in magnitude make a launch narrow. The room that is left
/// below 2^31 is for the threads that round a launch up to whole groups.
inline constexpr std::int64_t narrow_limit = (std::int64_t{1} << 31) - (1 << 20);

/// Choices for a loop that change nothing but its speed. Zeros leave them to the compiler.
struct Tuning {
  /// The indices that a thread has in hand at once.
  enum class Share : std::uint8_t { usual, least, more };
  /// Whether a CPU keeps in its caches what the loop writes and does not read.
  enum class Stores : std::uint8_t { cached, streamed };
  /// How updates of a tally are gathered before they go to memory.
  enum class Tallies : std::uint16_t {
    whole,   ///< In a private copy of its first cells, if `tally_bits` says so.
    large,   ///< Not at all, but the launch lets the autotuner try the next two.
    hashed,  ///< In a private hash table of any cells.
    in_lanes ///< Among a subgroup's lanes that update one cell at once.
  };

  /// Which axis is innermost.
  enum class Order : std::uint8_t { by_memory, as_written };
  /// Whether a subgroup's lanes run one index together, where they may.
  enum class Lanes : std::uint8_t { usual, alone, together };

  Share share = Share::usual;
  Stores stores = Stores::cached;
  Tallies tallies = Tallies::whole;
  std::uint32_t threads = 0; ///< In a GPU's group.
  std::uint32_t width = 0;   ///< The most of those on axis 0, if there are other axes.
  Order order = Order::by_memory;
  Lanes lanes = Lanes::usual;
  /// From 1 to `LoopReport::blockings`: one way for neighbouring indices to share their loads.
  std::uint8_t blocking = 0;
  /// A private copy or table of each tally has 2^n bytes. With 0 there is none.
  std::uint8_t tally_bits = 0;

  bool has_private_tallies() const { return tally_bits != 0 && tallies != Tallies::large; }
  bool operator==(const Tuning&) const = default;
};

/// What a kernel's code tells a debugger or a profiler. Only the CPU has `variables`, of a program
/// built with `-g`, and only they make the code slower.
enum class Symbols : std::uint8_t { name, lines, variables };

struct Tooling {
  Symbols symbols = Symbols::name;
  std::string name; ///< For the entry point, in place of `Description::name`.

  bool operator==(const Tooling&) const = default;
  auto fields() { return std::tie(symbols, name); }
};

/// What is true of a launch. Each value is another variant of the kernel.
struct Specialisation {
  std::vector<PointerFacts> pointers; ///< One for each of `Plan::uses`.
  /// All of the header's `begin` and `end` are in [0, `narrow_limit`), as is a grid's item count on
  /// each axis, and the views in `Plan::uses` have extents and strides within `narrow_limit`.
  bool narrow = false;
  /// A grid's group size by axis. For a loop, the threads in a group come first, or 0 to choose.
  std::array<std::uint32_t, 3> group_size{};
  std::uint32_t resident_groups = 0; ///< `LaunchOptions::resident_groups`.
  std::vector<FixedScalar> values;
  Tuning tuning;
  Tooling tooling; ///< The same for every launch in a process, but for the name.
  bool dependent_launch =
      false;                 ///< Asks for `Binary::dependent_launch`, where the target has that.
  bool plain = false;        ///< Asks for no optimisation that the target can do without.
  bool reassociates = false; ///< `ForEachOptions::reassociate`.

  bool operator==(const Specialisation&) const = default;
  auto fields() {
    return std::tie(pointers, narrow, group_size, resident_groups, values, tuning, tooling,
                    dependent_launch, plain, reassociates);
  }
};

/// What `Binary::code` is to hold. SPIR-V has no assembly but itself. `work` is an encoded `Work`.
/// `local_bytes` quickly gives only `Binary::local_bytes`, less what the target adds to it.
enum class Output : std::uint8_t { code, assembly, ir, work, local_bytes };

/// The most static local memory that the CPU and CUDA add to a kernel's own.
inline constexpr std::uint64_t local_overhead_bytes = 256;

struct CompileRequest {
  Analysis analysis;
  TargetSpec target;
  Specialisation specialisation;
  Output output = Output::code;
  std::string dump_folder{}; ///< As in `AnalysisRequest`.

  auto fields() { return std::tie(analysis, target, specialisation, output, dump_folder); }
};

/// What passes know of a kernel besides its IR. A dump holds one, in the file `context_file`.
struct PassContext {
  AnalysisRequest analysis;
  CompileRequest compilation; ///< With no back end, passes run as they do in the analysis.

  auto fields() { return std::tie(analysis, compilation); }
};

inline constexpr const char* context_file = "context";

/// Asks for some passes alone. The answer's `Binary::code` is IR, as text.
struct PassRequest {
  std::string ir;                  ///< Text or bitcode.
  std::vector<std::string> passes; ///< Each is one of Weft's, or else a pipeline of LLVM's.
  PassContext context;

  auto fields() { return std::tie(ir, passes, context); }
};

/// The entry point while it is compiled, and in SPIR-V.
inline constexpr std::string_view kernel_symbol = "weft_kernel";

/// The entry point on the CPU. It runs the indices, or groups, from `first` up to `last`, counted
/// along `Binary::order` or in an order of its own. `workspace` belongs to the calling thread, is
/// aligned like the arguments, and holds `Binary::workspace_bytes` and then the dynamic local
/// memory.
using CpuKernel = void(const void* arguments, std::int64_t first, std::int64_t last,
                       void* workspace);

/// In `Binary::argument_words`, the low halves of two addresses. The high halves are 4 further on.
inline constexpr std::uint32_t block_address_word = 0xffff'ff00;
inline constexpr std::uint32_t tables_address_word = 0xffff'ff08;

/// An OpenCL kernel takes its words in vectors of this many, and then its local memory.
inline constexpr std::uint32_t words_in_parameter = 16;

/// The numbers of a Vulkan kernel's specialisation constants. The group's size takes three.
enum SpecialisationConstant : std::uint32_t { group_size_constant = 0, local_bytes_constant = 3 };

/// For each axis of a loop's code, the innermost first, the axis of the header that it runs.
using AxisOrder = std::array<std::uint32_t, 3>;
inline constexpr AxisOrder order_as_written{0, 1, 2};

/// What was done to a loop, and what else the autotuner could try.
struct LoopReport {
  std::uint16_t remarks = 0; ///< `Remark`s.
  std::uint8_t blockings = 0;
  std::uint8_t may_share_rows = 0;
  std::uint16_t may_aggregate_in_lanes = 0;
};

/// What *compile* makes of a `CompileRequest`.
struct Binary {
  std::string refusal; ///< As in `Analysis`.
  std::string code;    ///< A shared object for the CPU and HIP, PTX for CUDA, or else SPIR-V.
  std::string symbol{kernel_symbol}; ///< Its entry point.
  bool has_lines = false;            ///< It has line tables, for a tool that is watching.
  /// If not 0, where a debugger looks for a copy of the whole closure, past the other arguments.
  std::uint32_t closure_at = 0;

  /// A grid's block on CUDA and HIP is {x, y * z, 1}, since the third axis of a block is short. In
  /// SPIR-V it is {`group_threads`, 1, 1}, or {x, y, z} if that is 0.
  ///
  /// Loops on a GPU. A group has at most `group_threads` threads, in any shape. On each axis, the
  /// groups cover the box in steps of `tile` indices a thread, starting at `begin` rounded down to
  /// a multiple of `tile`. Threads past the box do nothing. A CPU runs `tile[0]` indices at once,
  /// and is slower for fewer.
  std::uint32_t group_threads = 0;
  std::array<std::uint32_t, 3> tile{1, 1, 1};
  std::uint32_t group_width = 0;      ///< `Tuning::width`.
  AxisOrder order = order_as_written; ///< The axes above are the code's.
  std::uint32_t sharers = 1;          ///< The threads that run each index together.
  /// If not 0, the most groups, which each go on until the box is covered. Axis 0 gets as many as
  /// it can use, then axis 1 as many times that as are left, and so on.
  std::uint32_t most_groups = 0;
  std::uint64_t least_chunk = 1; ///< On the CPU, fewer indices are not worth a call of their own.
  LoopReport loop;

  std::uint64_t local_bytes = 0;     ///< Static local memory for each group.
  std::uint64_t workspace_bytes = 0; ///< On the CPU.
  /// On the CPU, a rough bound on the picoseconds for one index. 0 if the body has a loop of
  /// unknown length, or is a group kernel.
  std::uint64_t index_cost = 0;
  bool reports = false; ///< A launch needs a report buffer.
  /// It may start while the kernel before it runs, since it waits for that itself.
  bool dependent_launch = false;
  bool needs_full_subgroups = false; ///< Vulkan has to be told.

  /// SPIR-V has little room for arguments, so it takes only the 4-byte words that it reads. These
  /// are their offsets in the argument block.
  std::vector<std::uint32_t> argument_words;
  /// SPIR-V's constant tables, for the driver to put in device memory. It adds their address to the
  /// 8 bytes at each of `relocations`.
  std::string tables;
  std::vector<std::uint32_t> relocations;

  auto fields() {
    return std::tie(refusal, code, group_threads, tile, group_width, local_bytes, workspace_bytes,
                    index_cost, reports, argument_words, tables, relocations, symbol, has_lines,
                    closure_at, dependent_launch, order, sharers, most_groups, least_chunk, loop,
                    needs_full_subgroups);
  }
};

/// The library exports one symbol, `compiler_symbol`, which is a `CompilerInterface`.
inline constexpr const char* compiler_library = "libweft-compiler.so";
inline constexpr const char* compiler_symbol = "weft_compiler";

/// Takes an encoded request, and hands the encoded answer to `reply` before it returns. It never
/// throws or aborts. Any number of threads may call at once, and the process may exit meanwhile.
/// The child of a fork that came during a call gets only refusals.
using CompilerCall = void (*)(const char* request, std::size_t size,
                              void (*reply)(void* context, const char* answer, std::size_t size),
                              void* context);

/// Raised whenever a request or an answer changes.
inline constexpr std::uint32_t interface_version = 5;

struct CompilerInterface {
  std::uint32_t version;
  CompilerCall analyse;    ///< `AnalysisRequest` to `Analysis`.
  CompilerCall compile;    ///< `CompileRequest` to `Binary`.
  CompilerCall run_passes; ///< `PassRequest` to `Binary`.
  CompilerCall compose;    ///< `CompositionRequest` to `Analysis`.
};

} // namespace weft::detail::contract
