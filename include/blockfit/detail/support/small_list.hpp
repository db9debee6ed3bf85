#pragma once

#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/host_only.hpp>
#include <cstddef>

namespace blockfit::detail {

/// A list that allocates only beyond `Inline` items, so that describing a launch stays off the
/// heap. boost::container::small_vector does this too, at several times the header weight.
template <class T, std::size_t Inline>
class small_list {
 public:
  small_list() {}  // NOLINT(modernize-use-equals-default): `= default` would zero the items
  small_list(const small_list& other) {
    if (other.size_ != 0) copy(other);
  }
  small_list& operator=(const small_list& other) {
    if (this == &other) return *this;
    if (size_ != 0) clear();
    if (other.size_ != 0) copy(other);
    return *this;
  }
  BLOCKFIT_HOST_ONLY ~small_list() { BLOCKFIT_ON_HOST(delete[] heap_); }

  /// Adds an item for the caller to assign.
  BLOCKFIT_OUT_OF_LINE T& add() {
    if (size_ >= Inline) {
      const std::size_t count = size_;
      T* grown = new T[count + 1];
      for (std::size_t i = 0; i < count; ++i) grown[i] = begin()[i];
      clear();
      heap_ = grown;
      size_ = count;
    }
    return begin()[size_++];
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return heap_ != nullptr ? heap_ : inline_; }
  T* end() { return begin() + size_; }
  const T* begin() const { return heap_ != nullptr ? heap_ : inline_; }
  const T* end() const { return begin() + size_; }

 private:
  /// Also releases what the items own.
  BLOCKFIT_OUT_OF_LINE void clear() {
    for (T& item : *this) item = T{};
    delete[] heap_;
    heap_ = nullptr;
    size_ = 0;
  }

  BLOCKFIT_OUT_OF_LINE void copy(const small_list& other) {
    for (const T& item : other) add() = item;
  }

  std::size_t size_ = 0;
  T* heap_ = nullptr;
  T inline_[Inline];
};

}  // namespace blockfit::detail
