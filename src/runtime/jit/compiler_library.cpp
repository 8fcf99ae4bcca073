#include "runtime/jit/compiler_library.hpp"

#include "platform/process_limits.hpp"
#include "support/concat.hpp"
#include "support/serial.hpp"

#include <weft/error.hpp>

#include <dlfcn.h>

#include <atomic>
#include <filesystem>

namespace weft::detail {
namespace {

/// LLVM's constructors would end the process if they found no memory.
void check_room_for(const std::string& library) {
  constexpr std::size_t constructors_bytes = std::size_t{16} << 20;
  std::error_code missing;
  const std::size_t bytes = std::filesystem::file_size(library, missing);
  if (!missing && !has_address_space(bytes + constructors_bytes))
    throw CompileError(
        concat("weft: there is no room to load the kernel compiler. ", limit_advice(ENOMEM)));
}

const contract::CompilerInterface& open_library() {
  const std::string path = concat(compiler_folder(), contract::compiler_library);
  check_room_for(path);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* symbol = library == nullptr ? nullptr : dlsym(library, contract::compiler_symbol);
  if (symbol == nullptr)
    throw CompileError(concat("weft: the kernel compiler cannot be loaded: ", dlerror(),
                              "\n  Keep ", contract::compiler_library,
                              " in the same folder as libweft.so."));
  const auto& interface = *static_cast<const contract::CompilerInterface*>(symbol);
  if (interface.version != contract::interface_version)
    throw CompileError(concat("weft: ", path, " has interface version ", interface.version,
                              ", but libweft.so has version ", contract::interface_version,
                              ". Install both from the same Weft."));
  return interface;
}

/// Threads that come together each open it, which does no harm.
const contract::CompilerInterface& library() {
  static constinit std::atomic<const contract::CompilerInterface*> opened{nullptr};
  if (opened.load() == nullptr) opened = &open_library();
  return *opened.load();
}

template <class Answer>
Answer call(contract::CompilerCall contract::CompilerInterface::* function,
            std::string_view request) {
  std::string answer;
  (library().*function)(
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

void open_compiler() { library(); }

contract::Analysis analyse(const contract::AnalysisRequest& request) {
  return call<contract::Analysis>(&contract::CompilerInterface::analyse, serial::encode(request));
}

contract::Analysis compose(const contract::CompositionRequest& request) {
  return call<contract::Analysis>(&contract::CompilerInterface::compose, serial::encode(request));
}

contract::Binary compile(const contract::CompileRequest& request) {
  return call<contract::Binary>(&contract::CompilerInterface::compile, serial::encode(request));
}

contract::Binary run_passes(const contract::PassRequest& request) {
  return call<contract::Binary>(&contract::CompilerInterface::run_passes, serial::encode(request));
}

} // namespace weft::detail
