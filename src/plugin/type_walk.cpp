#include "plugin/type_walk.hpp"

#include "contract/virtual_table.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>
#include <limits>
#include <map>

namespace weft::detail::plugin {
namespace {

using contract::PointerKind;

/// A part of a closure or an object, and what the user calls it.
struct Part {
  enum class Naming {
    stand_in, ///< The name serves until one of the user's turns up.
    growing,  ///< Members add to it.
    frozen    ///< The members are a library's business.
  };

  std::uint32_t offset = 0;
  std::string name = "body";
  clang::QualType named_type;
  Naming naming = Naming::stand_in;
  bool in_union = false;
  bool in_table = false;
  /// It is inside a standard container or the like, whose pointers are never to single objects.
  bool in_container = false;
  clang::QualType owned; ///< What the smart pointer around it points to.

  Part moved(std::uint64_t bytes) const {
    Part part = *this;
    part.offset += static_cast<std::uint32_t>(bytes);
    return part;
  }

  void enter(llvm::StringRef member, clang::QualType type, bool users) {
    if (naming == Naming::frozen || member.empty()) return;
    name = naming == Naming::stand_in ? member.str() : name + '.' + member.str();
    named_type = type;
    if (users) naming = Naming::growing;
  }
};

/// Notes what the pointers inside `record` may be taken for.
void enter_record(const clang::CXXRecordDecl& record, Part& part) {
  if (!is_standard(record)) {
    part.in_container = false;
    part.owned = {};
    return;
  }
  const llvm::StringRef name = record.getName();
  if (name.starts_with("_") || llvm::is_contained({"array", "pair", "tuple"}, name)) return;
  part.in_container = true;
  const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  part.owned = instance != nullptr &&
                       llvm::is_contained({"unique_ptr", "shared_ptr", "reference_wrapper"}, name)
                   ? instance->getTemplateArgs()[0].getAsType()
                   : clang::QualType();
}

/// In libstdc++'s `std::vector`.
bool starts_elements(const clang::FieldDecl& field) {
  return field.getName() == "_M_start" && field.getType()->isPointerType() &&
         field.getParent()->getName() == "_Vector_impl_data" && is_standard(field);
}

class Walk {
public:
  Walk(const clang::ASTContext& context, const Origins& origins, TargetOf target_of,
       std::size_t most_pointers)
      : context_(context), origins_(origins), target_of_(target_of), most_pointers_(most_pointers) {
  }

  void visit(clang::QualType type, const Part& part) {
    type = type.getCanonicalType().getAtomicUnqualifiedType();
    if (type->isReferenceType())
      visit_reference(type->getPointeeType(), part);
    else if (type->isPointerType())
      visit_pointer(type->getPointeeType(), part);
    else if (const auto* array = context_.getAsConstantArrayType(type))
      visit_array(*array, part);
    else if (const auto* record = type->getAsCXXRecordDecl())
      visit_object(*record, part);
  }

  void visit_base(const clang::CXXRecordDecl& base, Part part) {
    if (hides_members(base, part)) part.naming = Part::Naming::frozen;
    visit_members(base, part);
  }

  WalkedType result() {
    const auto in_order = llvm::make_second_range(pointers_);
    return {{in_order.begin(), in_order.end()}, tables(), wrapped_};
  }

private:
  /// In order. Those that overlap, as members of a union may, become one.
  std::vector<contract::ByteRange> tables() {
    std::ranges::sort(tables_, {}, &contract::ByteRange::offset);
    std::vector<contract::ByteRange> merged;
    for (const auto& [offset, size] : tables_) {
      if (merged.empty() || offset >= merged.back().offset + merged.back().size)
        merged.push_back({offset, size});
      else
        merged.back().size = std::max(merged.back().size, offset + size - merged.back().offset);
    }
    return merged;
  }

  std::uint32_t size_of(clang::QualType type) const {
    return static_cast<std::uint32_t>(context_.getTypeSizeInChars(type).getQuantity());
  }

  void add(PointerKind kind, const Part& part, std::uint8_t rank = 0, std::uint32_t element = 0) {
    ++found_;
    const auto [place, is_new] = pointers_.try_emplace(
        part.offset,
        contract::CapturedPointer{part.offset, kind, part.in_union, rank, element, part.name,
                                  readable_type(part.named_type.getNonReferenceType(), context_)});
    contract::CapturedPointer& kept = place->second;
    if (is_new || (kept.kind == kind && kept.rank == rank && kept.element_size == element)) return;
    // The members of a union disagree. A raw pointer promises nothing about the bytes after it.
    kept.kind = PointerKind::raw;
    kept.rank = 0;
    kept.element_size = 0;
  }

  void add_leading_to(clang::QualType object, PointerKind kind, const Part& part,
                      bool is_to_host = false) {
    add(kind, part);
    if (part.in_union) return;
    contract::CapturedPointer& pointer = pointers_.at(part.offset);
    pointer.target = target_of_(object);
    pointer.is_to_host =
        is_to_host || (!object->isIncompleteType() && object.isDestructedType() != 0);
  }

  /// A pointer to a number is taken for an array, which is never copied.
  void visit_pointer(clang::QualType object, const Part& part) {
    if (part.in_container
            ? !part.owned.isNull() && context_.hasSameUnqualifiedType(part.owned, object)
            : object->isRecordType())
      add_leading_to(object, PointerKind::raw, part);
    else
      add(PointerKind::raw, part);
  }

  void visit_array(const clang::ConstantArrayType& array, const Part& part) {
    const clang::QualType type = array.getElementType();
    const std::uint64_t count = array.getZExtSize();
    const std::uint32_t stride = size_of(type);
    if (!part.in_table && count * stride > 0)
      tables_.push_back({part.offset, static_cast<std::uint32_t>(count * stride)});

    const std::size_t found_before = found_;
    for (std::uint64_t index = 0; index < count; ++index) {
      Part element = part.moved(index * stride);
      element.in_table = true;
      if (part.naming != Part::Naming::frozen) {
        element.name += '[' + std::to_string(index) + ']';
        element.named_type = type;
      }
      visit(type, element);
      if (found_ == found_before) break; // Nor will the other elements hold a pointer.
      if (found_ > most_pointers_) break;
    }
  }

  /// A complete object, which holds its virtual bases.
  void visit_object(const clang::CXXRecordDecl& record, Part part) {
    if (const auto bits = arguments_if_detail(record, "Bits"); !bits.empty())
      return visit_bits(bits[0].getAsType(), part);

    if (hides_members(record, part)) part.naming = Part::Naming::frozen;
    visit_members(record, part);
    const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
    for (const clang::CXXBaseSpecifier& specifier : record.vbases()) {
      const auto* base = specifier.getType()->getAsCXXRecordDecl();
      visit_base(*base, part.moved(layout.getVBaseClassOffset(base).getQuantity()));
    }
  }

  /// One of Weft's own kernels is named after the first of a user's types that it wraps.
  void note_wrapped(clang::QualType type) {
    const auto* record = type->getAsCXXRecordDecl();
    if (wrapped_ == nullptr && record != nullptr && !origins_.is_wefts(*record) &&
        !is_standard(*record))
      wrapped_ = record;
  }

  void visit_reference(clang::QualType object, const Part& part, bool is_to_host = false) {
    note_wrapped(object);
    add_leading_to(object, PointerKind::reference, part, is_to_host);
  }

  void visit_bits(clang::QualType type, Part part) {
    note_wrapped(type);
    if (part.naming != Part::Naming::frozen) part.named_type = type;
    visit(type, part);
  }

  bool hides_members(const clang::CXXRecordDecl& record, const Part& part) const {
    const bool named = part.naming != Part::Naming::stand_in;
    if (origins_.is_wrapper(record)) return named;
    return origins_.is_wefts(record) || is_standard(record) ||
           (named && !record.isLambda() &&
            context_.getSourceManager().isInSystemHeader(record.getLocation()));
  }

  void visit_members(const clang::CXXRecordDecl& record, Part part) {
    if (const auto view = arguments_if_detail(record, "View"); !view.empty())
      return add(PointerKind::view, part,
                 static_cast<std::uint8_t>(view[1].getAsIntegral().getZExtValue()),
                 size_of(view[0].getAsType()));

    enter_record(record, part);
    const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
    if (layout.hasOwnVFPtr()) {
      add(PointerKind::raw, part);
      pointers_.at(part.offset).type = contract::virtual_table_type;
    }
    for (const clang::CXXBaseSpecifier& specifier : record.bases()) {
      if (specifier.isVirtual()) continue;
      const auto* base = specifier.getType()->getAsCXXRecordDecl();
      visit_base(*base, part.moved(layout.getBaseClassOffset(base).getQuantity()));
    }

    part.in_union |= record.isUnion();
    const bool users = !origins_.is_wrapper(record);
    for (const clang::FieldDecl* field : record.fields()) {
      const unsigned index = field->getFieldIndex();
      Part member = part.moved(layout.getFieldOffset(index) / context_.getCharWidth());
      if (record.isLambda()) {
        visit_capture(*record.getCapture(index), field->getType(), member, users);
      } else {
        member.enter(field->getName(), field->getType(), users);
        if (starts_elements(*field) && !part.in_union)
          add_leading_to(field->getType()->getPointeeType(), PointerKind::elements, member);
        else
          visit(field->getType(), member);
      }
    }
  }

  void visit_capture(const clang::LambdaCapture& capture, clang::QualType type, Part part,
                     bool users) {
    if (capture.getCaptureKind() == clang::LCK_This) {
      part.enter("this", type, users);
      return add_leading_to(type->getPointeeType(), PointerKind::self, part);
    }
    if (capture.capturesVariable())
      part.enter(capture.getCapturedVar()->getName(), type, users);
    else if (part.naming == Part::Naming::stand_in)
      part.enter("*this", type, false); // Its members go by their own names.
    if (capture.capturesVariable() && type->isReferenceType()) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(capture.getCapturedVar());
      return visit_reference(type.getCanonicalType()->getPointeeType(), part,
                             variable != nullptr && !variable->getType()->isReferenceType());
    }
    visit(type, part);
  }

  const clang::ASTContext& context_;
  const Origins& origins_;
  TargetOf target_of_;
  std::size_t most_pointers_;
  std::map<std::uint32_t, contract::CapturedPointer> pointers_;
  std::size_t found_ = 0;
  std::vector<contract::ByteRange> tables_;
  const clang::CXXRecordDecl* wrapped_ = nullptr;
};

} // namespace

WalkedType walk_closure(const clang::CXXRecordDecl& closure, const Origins& origins,
                        TargetOf target_of) {
  const clang::ASTContext& context = closure.getASTContext();
  const clang::QualType type = context.getCanonicalTagType(&closure);
  Walk walk(context, origins, target_of, std::numeric_limits<std::size_t>::max());
  walk.visit(type, Part{.named_type = type});
  return walk.result();
}

WalkedType walk_object(clang::QualType type, const clang::ASTContext& context,
                       const Origins& origins, TargetOf target_of, std::size_t most_pointers) {
  Walk walk(context, origins, target_of, most_pointers);
  const Part whole{.name = "", .named_type = type, .naming = Part::Naming::growing};
  if (const auto* record = type->getAsCXXRecordDecl();
      record != nullptr && record->getNumVBases() > 0)
    walk.visit_base(*record, whole);
  else
    walk.visit(type, whole);
  return walk.result();
}

} // namespace weft::detail::plugin
