/// The gather plan: what a launch takes from a closure, and what the kernel does with it.
///
/// A launch first extends the closure with what the kernel reads on the host: the addresses of
/// global variables, and then copies of the parts of objects that it reads through `this`,
/// references and pointers. All later steps see only that extended closure.
#pragma once

#include "contract/assumptions.hpp"
#include "contract/checks.hpp"
#include "contract/footprint.hpp"
#include "contract/record.hpp"

namespace weft::detail::contract {

/// Starts a kernel's argument block. The gathered bytes follow. Index 0 is the contiguous axis, and
/// the axes that a launch does not have run from 0 to 1.
struct LaunchHeader {
  /// A loop's box. For a grid, the first group of this launch and the whole grid's group count.
  std::int64_t begin[3];
  std::int64_t end[3];
  std::uint64_t report; ///< The device's address for a `ReportHeader`, if the plan needs one.
  std::uint32_t tag;    ///< The runtime's number for this kernel, copied into its reports.
  std::uint32_t serial; ///< With checks on, the number of this launch in the process.
};
static_assert(sizeof(LaunchHeader) == 64);

/// A kernel may rely on this alignment of its argument block.
inline constexpr std::uint32_t argument_alignment = 64;

/// Bytes to copy from the closure into the argument block.
struct Gather {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::uint32_t size = 0;
};

/// A captured pointer that the kernel follows, or lets escape.
struct PointerUse {
  std::uint32_t pointer = 0; ///< Its place in `Description::pointers`.
  bool read = false;
  bool written = false;
  bool atomic = false; ///< Some access through it is.
  /// False if it only escapes, so that it need not point to device memory.
  bool followed = false;
  bool always_followed = false; ///< By every item, so it cannot be null or empty.
  /// The kernel's own arithmetic may move it out of its view, to anywhere in its allocation.
  bool leaves_view = false;
  std::string
      place; ///< Where it is first followed: "in f() at a.hpp:3, called from the kernel at ...".
  std::string refusal; ///< Why a launch cannot copy its object from the host, if that is known.
  Footprint footprint{};
  /// Not 0 for a *tally*: the kernel only adds to it atomically, or the like, and never reads it.
  std::uint8_t tally_cell_bytes = 0;
  /// Its path, if a launch may go on although it is stray, since no item need follow it.
  std::string path_if_optional{};

  auto fields() {
    return std::tie(pointer, read, written, atomic, followed, always_followed, leaves_view, place,
                    refusal, footprint, tally_cell_bytes, path_if_optional);
  }
};

/// Bytes to copy from a host object into the extended closure.
struct HostPart {
  std::int32_t from = 0; ///< Counted from where the pointer points.
  std::uint32_t to = 0;
  std::uint32_t size = 0;
};

/// An object that the kernel only reads, within its bounds, so that a copy can stand in for it.
struct HostObject {
  PointerUse use;
  std::string path;
  bool is_on_device = false;   ///< The plan is for launches that need no copy of it.
  std::vector<HostPart> parts; ///< In order of `from`.
  /// Not 0 for a vector's elements. Their one part is all the room, and with no part, the kernel
  /// follows the pointer.
  std::uint32_t element_size = 0;

  auto fields() { return std::tie(use, path, is_on_device, parts, element_size); }
};

/// A place where a kernel can fail or print. Reports give its position in `Plan::sites`.
struct ReportSite {
  enum class Kind : std::uint8_t { plain, index, barrier, print, print_to_stderr };

  std::string text; ///< What went wrong, a `printf` format, or the captures that an index is into.
  std::string place;
  Kind kind = Kind::plain;
  std::uint8_t rank = 0; ///< Of an index.

  bool prints() const { return kind == Kind::print || kind == Kind::print_to_stderr; }
  auto fields() { return std::tie(text, place, kind, rank); }
};

/// A captured number that the code could be better for knowing.
struct Scalar {
  std::uint32_t offset = 0; ///< In the closure.
  std::uint32_t size = 0;
  bool asked_for = false; ///< By `weft::constant`.

  auto fields() { return std::tie(offset, size, asked_for); }
};

struct FixedScalar {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint64_t bits = 0;

  bool operator==(const FixedScalar&) const = default;
};

struct Plan {
  std::uint32_t own_size = 0;         ///< Of the closure before it is extended.
  std::vector<SymbolPlace> variables; ///< Their addresses start at `variables_offset()`.
  /// To the objects that calls through pointers are made on. Their addresses follow those.
  std::vector<Route> receivers;
  std::vector<HostObject> objects;  ///< Each after the one that holds its pointer.
  std::vector<std::uint32_t> stray; ///< The pointers that an item fails at, as it follows them.

  std::uint32_t argument_size = 0; ///< With the header.
  std::vector<Gather> gathers;
  std::vector<PointerUse> uses;
  /// The kernel follows a pointer of unknown origin, which may lead to any of the device's memory.
  bool untraced = false;
  bool writes_untraced = false; ///< It writes through such a pointer.
  std::vector<ReportSite> sites;
  std::vector<Watch> watches;
  std::vector<Scalar> scalars;
  std::uint8_t axes = 0; ///< Of a loop. A grid has 0.
  bool has_loops = false;
  std::uint64_t private_bytes = 0; ///< An item's variables that are not in registers.
  std::uint32_t traversal = none;  ///< Where the closure has a `Traversal`.
  std::uint32_t instructions = 0;
  bool is_ordered = false; ///< It has an atomic, a fence or a volatile access.

  std::uint32_t variables_offset() const { return (own_size + 7) / 8 * 8; }
  auto fields() {
    return std::tie(own_size, variables, receivers, objects, stray, argument_size, gathers, uses,
                    untraced, writes_untraced, sites, watches, scalars, axes, has_loops,
                    private_bytes, traversal, instructions, is_ordered);
  }
};

} // namespace weft::detail::contract
