#pragma once

#include "contract/record.hpp"

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// Ends an item with an error in place of each access through one of `pointers`, which a launch has
/// found to lead nowhere on its device. An access that may be through another pointer stays.
void fail_at_strays(llvm::Function& body, const contract::Description& description,
                    llvm::ArrayRef<std::uint32_t> pointers);

/// What such an item reports.
std::string describe_stray(const contract::CapturedPointer& pointer);

} // namespace weft::detail::compiler
