/// Where the pointers lie in a closure, and in the host's objects that it leads to.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace weft::detail::contract {

/// Stands for no place in a list.
inline constexpr std::uint32_t none = ~0U;

struct ByteRange {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// Where the members of a `detail::View` lie. Its strides follow its shape.
inline constexpr std::uint32_t view_owner_offset = 8;
inline constexpr std::uint32_t view_shape_offset = 16;

enum class PointerKind : std::uint8_t {
  view,      ///< The data of an `Array` or a `Scalar`.
  raw,       ///< Any other pointer.
  reference, ///< A capture by reference, a reference member, or a global variable's address.
  self,      ///< `this`.
  /// The start of a `std::vector`'s elements, whose end comes next. A plan calls it `raw`.
  elements
};

/// A pointer somewhere in a closure or an object.
struct CapturedPointer {
  std::uint32_t offset = 0;
  PointerKind kind = PointerKind::raw;
  /// It is in a union, as in an `optional` or a `variant`, so these bytes may be anything.
  bool in_union = false;
  std::uint8_t rank = 0;          ///< Of a view.
  std::uint32_t element_size = 0; ///< Of a view.
  /// As the user would write it: "weights", "mesh.cells". In a `Layout` it is what follows the
  /// object's own name: ".cells", "[2]".
  std::string name;
  std::string type; ///< Of what `name` names.
  /// The `Layout` of what it points to, if a launch may copy from there.
  std::uint32_t target = none;
  bool is_to_host = false; ///< What it points to cannot be in an Array.
  bool is_global = false;  ///< It was reached through a global variable.

  std::uint32_t shape_offset(int dim) const { return offset + view_shape_offset + 8 * dim; }
  std::uint32_t stride_offset(int dim) const { return shape_offset(rank + dim); }
  /// Where it ends, or the whole of its view or its vector's range does.
  std::uint32_t end() const {
    if (kind == PointerKind::view) return stride_offset(rank);
    return offset + (kind == PointerKind::elements ? 16 : 8);
  }
  auto fields() {
    return std::tie(offset, kind, in_union, rank, element_size, name, type, target, is_to_host,
                    is_global);
  }
};

struct Member {
  std::uint32_t offset = 0;
  std::string name;

  auto fields() { return std::tie(offset, name); }
};

/// One type of object on the host.
struct Layout {
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;
  /// Where a pointer to it points. That is a base class, if it names the class derived from it.
  std::uint32_t origin = 0;
  std::vector<CapturedPointer> pointers; ///< In order of offset, one for each offset.
  std::vector<ByteRange> tables;         ///< Its outermost built-in arrays.
  std::vector<Member> members;           ///< In order of offset, for messages.

  auto fields() { return std::tie(size, alignment, origin, pointers, tables, members); }
};

} // namespace weft::detail::contract
