/// The environment variables that say how kernels are compiled. A bad value throws `UsageError`.
#pragma once

#include "contract/checks.hpp"
#include "contract/record.hpp"

#include <string>
#include <string_view>

namespace weft::detail {

/// `WEFT_CHECK`. A value that names no checks turns none on, and only `validate_checks` throws.
contract::Checks wanted_checks();
void validate_checks();
inline bool checks_thoroughly() { return wanted_checks() == contract::Checks::all; }

/// `WEFT_OPTIMISE`.
bool optimises();

/// `WEFT_ADAPT`. With `eager`, a hot kernel's variants are compiled by its launches, whether or not
/// that pays. With `each`, its launches also take the autotuner's candidates in turn.
enum class Adapting : std::uint8_t { off, on, eager, each };
Adapting adapting();
inline bool may_adapt() { return adapting() != Adapting::off; }
inline bool adapts_eagerly() { return adapting() >= Adapting::eager; }

/// `WEFT_FUSE`, unless another setting needs kernels apart, or nothing compiled.
bool fuses();

/// `WEFT_EXCLUSIVE`: the program promises that other code waits for no GPU behind Weft's back.
bool is_exclusive();

/// Whether `WEFT_LOG`, a list with commas, has this topic.
bool logs(std::string_view topic);

/// Whether `WEFT_DUMP` is set.
bool dumps();
/// Makes a new folder in it for one analysis or compilation of a kernel. Empty if it is not set.
std::string new_dump_folder(const contract::Hash& kernel, std::string_view name,
                            std::string_view stage);

} // namespace weft::detail
