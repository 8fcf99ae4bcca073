#include "bitcode_cache.hpp"
#include "errors.hpp"
#include "graphs.hpp"
#include "imports.hpp"
#include "kernel.hpp"
#include "launch.hpp"
#include "operations.hpp"
#include "sparse.hpp"
#include "streams.hpp"

NB_MODULE(_core, module) {
  using namespace weft::detail::python;
  // What queued work still uses at exit is left alone on purpose.
  nb::set_leak_warnings(false);
  module.attr("__version__") = WEFT_VERSION;
  bind_errors(module);
  bind_devices(module);
  bind_streams(module);
  bind_graphs(module);
  bind_array(module);
  bind_imports(module);
  bind_kernel(module);
  bind_bitcode_cache(module);
  bind_launches(module);
  bind_operations(module);
  bind_sparse(module);
}
