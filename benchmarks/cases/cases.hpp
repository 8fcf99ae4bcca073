/// The benchmark's cases, one file for each family.
///
/// To add one, describe it as a `Race` inside `Session::run_case`, and give each module in peers/ a
/// kernel of the name that its rivals use. A new family also gets a line in `families`.
#pragma once

#include "benchmarks/harness/session.hpp"

#include <array>

namespace weft::detail::bench {

/// BabelStream's five kernels, doubling in place, and `sum`.
void streaming_cases(const Session& session);
void heat_cases(const Session& session);
/// Ten more kernels, and the geometric mean and median of those, the streaming set and heat.
void suite_cases(const Session& session);
/// Kernels with barriers and local memory. Their peers are modules of their own.
void group_cases(const Session& session);
void stream_cases(const Session& session);
void algorithm_cases(const Session& session);
void sort_cases(const Session& session);
/// Products, solves and the reader of matrices.
void sparse_cases(const Session& session);
/// A card that two back ends see, against itself under the first.
void backend_cases(const Session& session);
/// Matrix products, against cuBLAS.
void matmul_cases(const Session& session);
/// The obvious loops, against peers that are tuned by hand.
void loop_cases(const Session& session);
/// Chains of kernels against the same fused by hand, and time loops against plain launches.
void fusion_cases(const Session& session);
void fused_solver_cases(const Session& session);
void replay_cases(const Session& session);
/// What a launch costs, in time and in memory.
void launch_cases(const Session& session);
/// What comes before the first result: building the program, and compiling its kernel.
void start_up_cases(const Session& session);
/// What compiling costs a program that starts with empty caches.
void compiling_cases(const Session& session);
/// What `weft profile` costs, in time and in memory.
void profiler_cases(const Session& session);
/// What bounds checks cost.
void check_cases(const Session& session);
/// The two applications in examples/, against the same algorithms in CUDA and OpenMP.
void melt_cases(const Session& session);
void flow_cases(const Session& session);
/// Kernels written in Python, against C++, CuPy and Numba, and what Python adds to a launch.
void python_cases(const Session& session);

struct Family {
  void (*run_cases)(const Session&);
  /// Otherwise its cases repeat one operation to time it, and the repeats must stay apart.
  bool may_fuse = false;
};

inline constexpr auto families = std::to_array<Family>({{streaming_cases},
                                                        {heat_cases},
                                                        {suite_cases},
                                                        {loop_cases},
                                                        {group_cases},
                                                        {algorithm_cases},
                                                        {matmul_cases},
                                                        {sort_cases},
                                                        {stream_cases},
                                                        {backend_cases},
                                                        {sparse_cases, true},
                                                        {fusion_cases, true},
                                                        {fused_solver_cases, true},
                                                        {replay_cases, true},
                                                        {launch_cases},
                                                        {start_up_cases},
                                                        {compiling_cases},
                                                        {profiler_cases},
                                                        {check_cases},
                                                        {melt_cases, true},
                                                        {flow_cases, true},
                                                        {python_cases}});

/// The option with which weft-bench runs itself to time a first launch in a new process.
inline constexpr const char* first_launch_option = "--time-first-launch";
/// Prints the seconds, and whether it loaded the compiler.
void time_first_launch(Device device);

/// Likewise, for the work that it runs with and without the profiler.
inline constexpr const char* profiled_work_option = "--profiled-work";
void profiled_work(Device device, const std::string& task);

/// Likewise, with and without checks. Prints each kernel's seconds and result.
inline constexpr const char* checked_work_option = "--checked-work";
void checked_work(Device device, Index size);

} // namespace weft::detail::bench
