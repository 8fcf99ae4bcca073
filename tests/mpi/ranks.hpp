#pragma once

#include "tests/sparse/support.hpp"

#include <weft/mpi.hpp>

namespace weft::mpi::test {

using namespace sparse::test;

/// Whether the program was given --nccl.
inline bool wants_nccl = false;

class Ranks : public testing::Test {
protected:
  /// The rows of `whole` that are this rank's. The shares are uneven, and among four one is empty.
  HostMatrix my_rows(const HostMatrix& whole) const {
    const auto start = [&](Index place) {
      if (size == 4 && place == 2) place = 1;
      return whole.rows() * place * (place + 1) / (size * (size + 1));
    };
    HostMatrix mine{whole.cols};
    for (Index row = start(rank); row < start(rank + 1); ++row) {
      for (Index entry = whole.offsets[row]; entry < whole.offsets[row + 1]; ++entry)
        mine.add(whole.columns[entry], whole.values[entry]);
      mine.end_row();
    }
    return mine;
  }

  static std::vector<double> my_part(const Csr<double>& a, const std::vector<double>& whole) {
    return {whole.begin() + a.first_row(), whole.begin() + a.first_row() + a.local_rows()};
  }

  /// One fault can leave a failure on several streams.
  void forget_failures() const {
    while (!mentions(thrown<Error>([&] { device.synchronize(); }), "nothing")) continue;
  }

  Comm comm{MPI_COMM_WORLD};
  int rank = comm.rank();
  int size = comm.size();
  int next = (rank + 1) % size;
  int previous = (rank + size - 1) % size;
  bool is_last = rank == size - 1;
  Device device = comm.local_device();
};

} // namespace weft::mpi::test
