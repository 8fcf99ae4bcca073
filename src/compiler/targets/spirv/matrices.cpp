#include "compiler/targets/spirv/matrices.hpp"

namespace weft::detail::compiler::spirv {

namespace {

// These are newer than the oldest headers that Weft builds with.
// NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
constexpr auto matrix_type = static_cast<spv::Op>(4456);
constexpr auto matrix_load = static_cast<spv::Op>(4457);
constexpr auto matrix_multiply_add = static_cast<spv::Op>(4459);
constexpr auto matrix_capability = static_cast<spv::Capability>(6022);
constexpr auto bfloat16_capability = static_cast<spv::Capability>(5116);
constexpr auto bfloat16_matrix_capability = static_cast<spv::Capability>(5118);
// NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
constexpr std::uint32_t bfloat16_encoding = 0;
constexpr std::uint32_t row_major = 0;

class Matrix {
public:
  Matrix(Writer& out, MatrixKind kind) : out_(out), kind_(kind), element_(element_type()) {}

  Id type() const {
    out_.require(matrix_capability, "SPV_KHR_cooperative_matrix");
    return out_.type(matrix_type, {element_, out_.word(spv::ScopeSubgroup), out_.word(matrix_side),
                                   out_.word(matrix_side), out_.word(kind_.use)});
  }

  /// An accumulator is made of floats, and a factor of words that each hold two elements.
  Id from(Operands scalars) const {
    const auto element = [&](std::uint32_t slot) {
      return kind_.is_accumulator()
                 ? scalars[slot]
                 : out_.compute(
                       spv::OpCompositeExtract, element_,
                       {out_.compute(spv::OpBitcast, pair(), {scalars[slot / 2]}), slot % 2});
    };
    // NVIDIA's driver makes far slower code of a matrix that starts as undefined.
    Id matrix = out_.compute(spv::OpCompositeConstruct, type(), {element(0)});
    for (std::uint32_t slot = 0; slot < matrix_slots; ++slot)
      matrix = out_.compute(spv::OpCompositeInsert, type(), {element(slot), matrix, slot});
    return matrix;
  }

  Parts elements_of(Id matrix) const {
    Parts elements;
    for (std::uint32_t slot = 0; slot < matrix_slots; ++slot)
      elements.push_back(out_.compute(spv::OpCompositeExtract, element_, {matrix, slot}));
    return elements;
  }

  Parts words_of(Id matrix) const {
    const Parts elements = elements_of(matrix);
    Parts words;
    for (std::size_t word = 0; word < kind_.words(); ++word) {
      const Id bits = kind_.is_accumulator() ? elements[word]
                                             : out_.compute(spv::OpCompositeConstruct, pair(),
                                                            Operands(elements).slice(2 * word, 2));
      words.push_back(out_.compute(spv::OpBitcast, out_.integer(32), {bits}));
    }
    return words;
  }

private:
  Id element_type() const {
    if (kind_.is_accumulator()) return out_.real(32);
    if (!kind_.is_bfloat) {
      out_.require(spv::CapabilityFloat16);
      return out_.real(16);
    }
    out_.require(bfloat16_capability, "SPV_KHR_bfloat16");
    out_.require(bfloat16_matrix_capability);
    return out_.type(spv::OpTypeFloat, {16, bfloat16_encoding});
  }
  Id pair() const { return out_.vector(element_, 2); }

  Writer& out_;
  MatrixKind kind_;
  Id element_;
};

} // namespace

Parts load_matrix(Dialect& dialect, MatrixKind kind, const Address& first, Id stride) {
  const Matrix matrix(dialect.out, kind);
  const Cell word;
  Words operands{dialect.view(first, word), dialect.out.word(row_major), stride};
  operands.append(dialect.access_operands(
      first.space, first.space == global_space ? Cell{4, 4} : word, Sharing::after_fences, false));
  return matrix.words_of(dialect.out.compute(matrix_load, matrix.type(), operands));
}

Parts multiply_matrices(Writer& out, bool is_bfloat, Operands operands) {
  Words matrices;
  for (unsigned use = 0; use <= MatrixKind::accumulator; ++use) {
    const MatrixKind kind{use, is_bfloat};
    matrices.push_back(Matrix(out, kind).from(operands));
    operands = operands.drop_front(kind.words());
  }
  const Matrix result(out, {MatrixKind::accumulator});
  return result.elements_of(out.compute(matrix_multiply_add, result.type(), matrices));
}

} // namespace weft::detail::compiler::spirv
