/// Makes a `std::vector`'s elements look like one object, which `extend_closure` can copy.
#pragma once

#include "compiler/analysis/object_reads.hpp"
#include "contract/layout.hpp"

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// A built-in array of so many.
contract::Layout array_of(const contract::Layout& element, std::uint32_t count);

/// The loads of the end of the vector that begins at `start`.
Roots ends_of(llvm::Function& body, const contract::CapturedPointer& start);

/// Has the kernel compute a vector's end from its start, so that what it reads through the end, as
/// `back()` does, is seen to be an element. The value stays the same.
void derive_end_from_start(llvm::Function& body, const contract::CapturedPointer& start,
                           std::uint32_t element_size);

} // namespace weft::detail::compiler
