#include "sparse/methods/bicgstab.hpp"
#include "sparse/methods/cg.hpp"
#include "sparse/methods/gmres.hpp"
#include "sparse/methods/pipelined_cg.hpp"

namespace weft::sparse::detail {

template <class T> std::unique_ptr<Krylov<T>> make_method(const Workspace<T>& space) {
  switch (space.problem.options.method) {
  case Method::cg: return std::make_unique<Cg<T>>(space);
  case Method::pipelined_cg: return std::make_unique<PipelinedCg<T>>(space);
  case Method::bicgstab: return std::make_unique<Bicgstab<T>>(space);
  default: return std::make_unique<Gmres<T>>(space);
  }
}

template std::unique_ptr<Krylov<float>> make_method(const Workspace<float>&);
template std::unique_ptr<Krylov<double>> make_method(const Workspace<double>&);

} // namespace weft::sparse::detail
