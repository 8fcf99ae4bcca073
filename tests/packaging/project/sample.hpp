#pragma once

#include <string>

#ifdef __clang__
constexpr const char* compiler = "clang";
#else
constexpr const char* compiler = "gcc";
#endif

double energy(double speed);

/// Each says which compiler built it, and what it found.
std::string run_host();
std::string run_solver();
std::string run_native();
