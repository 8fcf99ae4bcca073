#include "sample.hpp"

double energy(double speed) { return speed * speed / 2; }
