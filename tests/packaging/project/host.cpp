// Arrays and OpenMP, with no kernel.
#include "sample.hpp"

#include <weft/weft.hpp>

#include <omp.h>

std::string run_host() {
  std::vector<int> numbers(2);
#pragma omp parallel num_threads(2)
  numbers[omp_get_thread_num()] = 1 + omp_get_thread_num();
  return compiler + std::to_string(weft::to_device(numbers).get(1));
}
