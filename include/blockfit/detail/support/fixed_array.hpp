#pragma once

#include <cstddef>

namespace blockfit::detail {

/// An array on the heap, of a size that never changes. Each `std::vector` of another type would
/// have the compiler generate some fifty functions, in every file that launches a kernel.
template <class T>
class fixed_array {
 public:
  explicit fixed_array(std::size_t size) : size_{size}, items_{new T[size]()} {}
  fixed_array(const fixed_array&) = delete;
  fixed_array& operator=(const fixed_array&) = delete;
  ~fixed_array() { delete[] items_; }

  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) { return items_[index]; }
  const T& operator[](std::size_t index) const { return items_[index]; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }

 private:
  std::size_t size_;
  T* items_;
};

}  // namespace blockfit::detail
