#include "runtime/compiler_library.hpp"

#include "support/concat.hpp"
#include "support/serial.hpp"

#include <weft/error.hpp>

#include <dlfcn.h>

namespace weft::detail {
namespace {

const contract::CompilerInterface& open_library() {
  const std::string path = concat(compiler_folder(), contract::compiler_library);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* symbol = library == nullptr ? nullptr : dlsym(library, contract::compiler_symbol);
  if (symbol == nullptr)
    throw CompileError(concat("weft: the kernel compiler cannot be loaded: ", dlerror(),
                              "\n  Keep ", contract::compiler_library,
                              " in the same folder as libweft.so."));
  const auto& interface = *static_cast<const contract::CompilerInterface*>(symbol);
  if (interface.version != contract::version)
    throw CompileError(concat("weft: ", path, " has kernel format version ", interface.version,
                              ", but libweft.so has version ", contract::version,
                              ". Install both from the same Weft."));
  return interface;
}

template <class Answer>
Answer call(contract::CompilerCall contract::CompilerInterface::* function,
            std::string_view request) {
  static constinit const contract::CompilerInterface* library = nullptr;
  if (library == nullptr) library = &open_library();
  std::string answer;
  (library->*function)(
      request.data(), request.size(),
      [](void* context, const char* bytes, std::size_t size) {
        static_cast<std::string*>(context)->assign(bytes, size);
      },
      &answer);
  try {
    return serial::decode<Answer>(answer);
  } catch (const serial::Truncated&) {
    throw CompileError(concat("weft: the answer of ", contract::compiler_library,
                              " cannot be read. Install it and libweft.so from the same Weft."));
  }
}

} // namespace

contract::Analysis analyse(const contract::AnalysisRequest& request) {
  return call<contract::Analysis>(&contract::CompilerInterface::analyse, serial::encode(request));
}

contract::Binary compile(const contract::CompileRequest& request) {
  return call<contract::Binary>(&contract::CompilerInterface::compile, serial::encode(request));
}

} // namespace weft::detail
