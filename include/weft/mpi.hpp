/// Arrays, grids and sparse matrices across MPI's ranks. Their code is in libweft-mpi.
#pragma once

#include <weft/mpi/comm.hpp>
#include <weft/mpi/csr.hpp>
#include <weft/mpi/domain.hpp>
#include <weft/sparse.hpp>
