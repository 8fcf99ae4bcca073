#include "sample.hpp"

#include <iostream>

int main() {
  std::cout << compiler << ' ' << run_host() << ' ' << run_solver();
#ifdef WITH_CUDA
  std::cout << ' ' << run_native();
#endif
}
