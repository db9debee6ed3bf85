#pragma once

#include <blockfit/detail/support/host_only.hpp>
#include <cstddef>
#include <new>

namespace blockfit::detail {

template <class Signature>
class callback;

/// Owns a copy of a callable. Unlike std::function it holds several captures without allocating,
/// and needs neither RTTI nor <functional>.
template <class Result, class... Parameters>
class callback<Result(Parameters...)> {
 public:
  static constexpr std::size_t inline_bytes = 192;

  callback() {}  // NOLINT(modernize-use-equals-default): `= default` would zero the storage
  callback(const callback& other) { *this = other; }
  callback& operator=(const callback& other) {
    if (this == &other) return *this;
    clear();
    if (other.manage_ != nullptr) other.manage_(other.callable_, this);
    return *this;
  }
  BLOCKFIT_HOST_ONLY ~callback() { BLOCKFIT_ON_HOST(clear()); }

  template <class F>
  void hold(const F& callable) {
    clear();
    if constexpr (held_inline<F>) {
      callable_ = ::new (static_cast<void*>(storage_)) F(callable);
    } else {
      callable_ = new F(callable);
    }
    call_ = &call<F>;
    manage_ = &manage<F>;
  }

  explicit operator bool() const { return manage_ != nullptr; }
  Result operator()(Parameters... arguments) const { return call_(callable_, arguments...); }

 private:
  template <class F>
  static constexpr bool held_inline =
      sizeof(F) <= inline_bytes && alignof(F) <= alignof(std::max_align_t);

  template <class F>
  static Result call(void* callable, Parameters... arguments) {
    return (*static_cast<F*>(callable))(arguments...);
  }

  /// Copies the callable into `copy`, or destroys it when that is null.
  template <class F>
  static void manage(void* callable, callback* copy) {
    F* typed = static_cast<F*>(callable);
    if (copy != nullptr) {
      copy->hold(*typed);
    } else if constexpr (held_inline<F>) {
      typed->~F();
    } else {
      delete typed;
    }
  }

  void clear() {
    if (manage_ != nullptr) manage_(callable_, nullptr);
    manage_ = nullptr;
  }

  void (*manage_)(void*, callback*) = nullptr;
  Result (*call_)(void*, Parameters...) = nullptr;
  void* callable_ = nullptr;
  alignas(std::max_align_t) unsigned char storage_[inline_bytes];
};

}  // namespace blockfit::detail
