/// Which launches a variant's code is right for.
#pragma once

#include "contract/request.hpp"

namespace weft::detail {

/// Whether both have the same group size, constants, leave to reassociate, and pointers that must
/// not be followed. No code does without those.
bool has_same_demands(const contract::Specialisation& a, const contract::Specialisation& b);

/// Whether all that `claims` says of a launch's arrays and range follows from `facts`.
bool holds_of(const contract::Specialisation& claims, const contract::Specialisation& facts);

/// Whether they differ only in what costs little to get wrong, such as alignment.
bool is_nearly(const contract::Specialisation& a, const contract::Specialisation& b);

/// More is likely to be faster.
int count_claims(const contract::Specialisation& claims);

void drop_alignment(contract::Specialisation& claims);
/// Keeps only the demands.
void drop_claims(contract::Specialisation& claims);

} // namespace weft::detail
