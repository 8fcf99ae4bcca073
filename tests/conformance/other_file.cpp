#include "other_file.hpp"

#include <stdexcept>

namespace conformance {
namespace {

int bias = 0;
int* volatile kept = nullptr;

} // namespace

int defined_elsewhere(int value);

Material::Material(int stiffness) : stiffness_(stiffness) {}
int Material::stress(int strain) const { return stiffness_ * strain; }

const int primes[] = {2, 3, 5, 7};
int gain = 1;

int amplified(int value) { return gain * defined_elsewhere(value) + bias; }
void set_bias(int value) { bias = value; }

bool is_even(unsigned value) { return !is_odd(value); }

void add_neighbours(const weft::Array<int>& to, const weft::Array<const int>& from, weft::Index i) {
  to[i] = from[i] + from[(i + 1) % from.size()];
}

template <class T> T cubed(T value) { return value * value * value; }
template int cubed(int);

bool is_in_kernel() { return weft::in_kernel(); }

int checked(int value) {
  if (value < 0) throw std::domain_error("it is negative");
  return value;
}

int always_allocates(int value) {
  kept = new int(value);
  return *kept;
}
int allocates_if_negative(int value) { return value < 0 ? *new int(value) : value; }

} // namespace conformance
