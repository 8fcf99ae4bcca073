/// What other_file.cpp defines, for kernels that cannot see it.
#pragma once

#include <weft/array.hpp>

namespace conformance {

class Material {
public:
  explicit Material(int stiffness);
  int stress(int strain) const;

private:
  int stiffness_;
};

extern const int primes[];
extern int gain;

/// Reads `gain`, a static variable that `set_bias` sets, and a function of a third file.
int amplified(int value);
void set_bias(int value);

/// Calls `is_odd`, which the caller's file defines.
bool is_even(unsigned value);
bool is_odd(unsigned value);

void add_neighbours(const weft::Array<int>& to, const weft::Array<const int>& from, weft::Index i);
template <class T> T cubed(T value);
bool is_in_kernel();
int checked(int value);

int always_allocates(int value);
int allocates_if_negative(int value);

} // namespace conformance
