/// Calls libweft-compiler.so, which is opened at the first call.
#pragma once

#include "contract/composition.hpp"

namespace weft::detail {

/// With its last slash. The runtime and the command line each define it.
std::string compiler_folder();

/// These throw `CompileError` if the library is missing, or from another version of Weft.
void open_compiler();
contract::Analysis analyse(const contract::AnalysisRequest& request);
contract::Analysis compose(const contract::CompositionRequest& request);
contract::Binary compile(const contract::CompileRequest& request);
contract::Binary run_passes(const contract::PassRequest& request);

} // namespace weft::detail
