/// Runs a case on the default device and on the host, and compares them.
#pragma once

#include "case.hpp"

#include <string>

namespace differential {

/// A trial has phases, so that one which fails early need not be repeated whole.
struct Progress {
  int last_phase;
  int phase = 0;
  Index comparisons = 0;
  std::string doing{};

  /// Whether the next phase is wanted.
  bool advance() {
    if (phase >= last_phase) return false;
    ++phase;
    return true;
  }
};

/// These throw `Disagreement`, or what Weft throws.
void try_kernel(const Case& tried, Progress& progress);
void try_sequence(const Case& tried, Progress& progress);
void try_chains(const Case& tried, Progress& progress);

/// Holds `stream` back for a moment.
void delay(const weft::Stream& stream);

} // namespace differential
