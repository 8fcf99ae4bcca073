#include "records.hpp"

#include "compiler/loaded_module.hpp"
#include "linking/stored_code.hpp"
#include "support/serial.hpp"

namespace weft::detail::compiler::test {

contract::Record record_at(const void* bytes) {
  return serial::decode<contract::Record>(linking::StoredCode::at(bytes, nullptr).bytes);
}

contract::TargetSpec cuda(const std::string& architecture) {
  return {"cuda", architecture, 32, 4096};
}

contract::TargetSpec cpu(const std::string& architecture) { return {"cpu", architecture, 16, ~0U}; }

contract::CompileRequest generic(const contract::Analysis& analysis,
                                 const contract::TargetSpec& target) {
  contract::CompileRequest request{analysis, target, {}};
  request.specialisation.pointers.resize(analysis.plan.uses.size());
  if (LoadedModule(analysis.bitcode).body().arg_size() == 1)
    request.specialisation.group_size = {256, 1, 1};
  return request;
}

contract::CompileRequest tuned(const contract::Analysis& analysis,
                               const contract::TargetSpec& target) {
  contract::CompileRequest request = generic(analysis, target);
  request.specialisation.narrow = true;
  for (std::size_t use = 0; use < analysis.plan.uses.size(); ++use) {
    const int rank = analysis.description.pointers.at(analysis.plan.uses[use].pointer).rank;
    const auto last = static_cast<std::uint8_t>((1 << rank) >> 1);
    request.specialisation.pointers[use] = {.alias_class = static_cast<std::uint8_t>(use % 255 + 1),
                                            .aligned = 1,
                                            .unit_strides = last,
                                            .aligned_strides =
                                                static_cast<std::uint8_t>(rank > 0 ? last - 1 : 0)};
  }
  return request;
}

} // namespace weft::detail::compiler::test
