#pragma once

#include "runtime/core/command.hpp"

namespace weft::detail {

/// A dense fill or copy as a loop over its elements, so that it can be fused. That loop's kernel
/// has a plan but no bitcode, and is never launched alone, so this needs no compiler.
class TransferLoop {
public:
  /// A fill. A null `value` is zeros.
  TransferLoop(const RawView& to, const void* value);
  TransferLoop(const RawView& from, const RawView& to);
  TransferLoop(const TransferLoop&) = delete;
  TransferLoop& operator=(const TransferLoop&) = delete;
  ~TransferLoop() = default;

  /// It points into this. It has no kernel if the views do not suit.
  const Fusible& fusible() const { return fusible_; }

  static constexpr std::size_t largest_element = 64;

private:
  template <std::size_t Views>
  void describe(const std::array<const RawView*, Views>& views, std::size_t closure_size);
  std::size_t add_view(std::size_t offset, const RawView& view);

  std::array<std::byte, 64 + largest_element> closure_;
  std::array<Reach, 2> reaches_;
  Fusible fusible_;
};

} // namespace weft::detail
