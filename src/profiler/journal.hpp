#pragma once

#include "profiler/format.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace weft::detail::profiler {

/// Adds records to a mapped file. They never move, and it is never unmapped.
class Journal {
public:
  /// `stem` is the start of the file's path. If it fails, `error` says why, and nothing is kept.
  Journal(const std::string& stem, std::size_t capacity)
      : path_(stem + "-XXXXXX" + file_extension), capacity_(capacity) {
    const int file =
        mkostemps(path_.data(), static_cast<int>(std::strlen(file_extension)), O_CLOEXEC);
    void* pages = file < 0 ? MAP_FAILED
                           : mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    error_ = pages == MAP_FAILED ? errno : reserve(sizeof(FileHeader));
    if (file >= 0) close(file);
    if (error_ == 0) header_ = new (pages) FileHeader;
  }
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  int error() const { return error_; }
  FileHeader& header() const { return *header_; }

  /// Returns where the record's contents lie. After the first null, all are null.
  void* add(RecordKind kind, std::string_view contents) {
    const RecordHeader start{kind, static_cast<std::uint32_t>((contents.size() + 7) / 8 * 8)};
    const std::size_t end = header_->size + sizeof start + start.size;
    if (error_ == 0) error_ = reserve(end);
    if (error_ != 0) {
      header_->is_cut_short = 1;
      return nullptr;
    }
    char* place = reinterpret_cast<char*>(header_) + header_->size;
    std::memcpy(place, &start, sizeof start);
    contents.copy(place + sizeof start, contents.size());
    std::atomic_ref(header_->size).store(end, std::memory_order_release);
    return place + sizeof start;
  }

private:
  /// To touch a page that the disk has no room for would be a signal, and so would passing the
  /// limit on a file's size. The file is opened anew, as the program may have closed every
  /// descriptor.
  int reserve(std::size_t bytes) {
    constexpr std::size_t step = std::size_t{256} << 10;
    if (bytes <= reserved_) return 0;
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    if (bytes > capacity_ || reserved_ + step > limit.rlim_cur) return EFBIG;
    const int file = open(path_.c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return errno;
    const int error = posix_fallocate(file, static_cast<off_t>(reserved_), step);
    close(file);
    reserved_ += step;
    return error;
  }

  std::string path_;
  std::size_t capacity_;
  std::size_t reserved_ = 0;
  int error_ = 0;
  FileHeader unkept_;
  FileHeader* header_ = &unkept_;
};

} // namespace weft::detail::profiler
