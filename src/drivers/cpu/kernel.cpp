#include "drivers/cpu/kernel.hpp"

#include "drivers/messages.hpp"
#include "platform/process_limits.hpp"
#include "support/concat.hpp"
#include "support/setting.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace weft::detail::driver::cpu {

namespace {

[[noreturn]] void fail(std::string_view kernel, const char* step) {
  const int error = errno;
  const std::string_view advice = limit_advice(error);
  throw Error(concat("weft: cannot load kernel \"", kernel, "\" on cpu: ", step, ": ",
                     std::generic_category().message(error), advice.empty() ? "" : ". ", advice));
}

class File : public Resource {
public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  ~File() override {
    if (descriptor_ >= 0) close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

private:
  int descriptor_;
};

/// This process's folder by number, since to a debugger "/proc/self" is the debugger.
std::string process_folder(std::string_view kernel) {
  std::array<char, 32> number{};
  if (readlink("/proc/self", number.data(), number.size() - 1) < 0) fail(kernel, "/proc/self");
  return std::string("/proc/") + number.data();
}

/// `dlopen` answers a path that it has seen with the old library, and descriptors are reused. So
/// the path spells out the file's inode, which no loaded file shares, in steps that lead nowhere.
std::string unique_path(const File& file, std::string_view kernel) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) fail(kernel, "fstat");
  std::string path = process_folder(kernel) + "/fd/";
  for (ino_t bits = status.st_ino; bits != 0; bits /= 2) path += bits % 2 != 0 ? "./" : "/";
  return path + std::to_string(file.descriptor());
}

void* open_library(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

void* load_from_memory(const contract::Binary& binary, std::string_view name) {
  constexpr std::size_t longest_label = 200;
  const std::string label = "weft:" + std::string(name.substr(0, longest_label));
  // The file is closed once it is mapped: a program may have more kernels than descriptors.
  const File file(memfd_create(label.c_str(), MFD_CLOEXEC));
  if (file.descriptor() < 0) fail(name, "memfd_create");
  if (!write_fully(file.descriptor(), binary.code))
    fail(name, "writing its code to a file in memory");
  void* library = open_library(unique_path(file, name));
  // The loader's own message would blame the code.
  constexpr std::size_t loader_bytes = std::size_t{1} << 20;
  if (library == nullptr && !has_address_space(binary.code.size() + loader_bytes))
    fail(name, "mapping its code");
  return library;
}

/// gdb and perf read an object by its path, and perf does so after the program has ended. Null if
/// there is no folder that is this user's alone and allows code.
void* load_from_disk(const contract::Binary& binary) {
  const std::string_view temporary = setting("TMPDIR");
  const std::string folder =
      concat(temporary.starts_with('/') ? temporary : "/tmp", "/weft-symbols-", geteuid());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return nullptr;

  const std::string path =
      concat(folder, "/", binary.symbol, "-", std::hash<std::string>{}(binary.code), ".so");
  std::string draft = path + "-XXXXXX";
  const File file(mkostemp(draft.data(), O_CLOEXEC));
  if (file.descriptor() < 0) return nullptr;
  if (write_fully(file.descriptor(), binary.code) && rename(draft.c_str(), path.c_str()) == 0)
    return open_library(path);
  unlink(draft.c_str());
  return nullptr;
}

} // namespace

Kernel::Kernel(const contract::Binary& binary, std::string_view name)
    : local_bytes_(binary.local_bytes), workspace_bytes_(binary.workspace_bytes),
      index_cost_(binary.index_cost), grain_(binary.tile[0]), least_chunk_(binary.least_chunk),
      row_axis_(binary.order[0]) {
  if (binary.has_lines) library_.reset(load_from_disk(binary));
  if (library_ == nullptr) library_.reset(load_from_memory(binary, name));
  if (library_ == nullptr) refuse_code("cpu", name, dlerror());
  function_ = reinterpret_cast<contract::CpuKernel*>(dlsym(library_.get(), binary.symbol.c_str()));
  if (function_ == nullptr) refuse_code("cpu", name, "it has no entry point");
}

void Kernel::Close::operator()(void* library) const { dlclose(library); }

} // namespace weft::detail::driver::cpu
