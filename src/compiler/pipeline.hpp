/// The compiler's two functions. Both throw `Refusal`.
#pragma once

#include "contract/request.hpp"

namespace weft::detail::compiler {

contract::Analysis analyse(const contract::AnalysisRequest& request);
contract::Binary compile(const contract::CompileRequest& request);

} // namespace weft::detail::compiler
