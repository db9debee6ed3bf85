#pragma once

#include <dlfcn.h>

#include <memory>
#include <stdexcept>

namespace test {

constexpr const char* plugin_paths[] = {BLOCKFIT_PLUGIN_2, BLOCKFIT_PLUGIN_3};

/// Loaded globally, so that any symbol that could be shared between two of them is.
class plugin {
 public:
  explicit plugin(const char* path) {
    void* handle = ::dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (handle == nullptr) throw std::runtime_error{::dlerror()};
    handle_ = {handle, ::dlclose};
  }

  template <class Result, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(handle_.get(), name))(arguments...);
  }

  static bool is_loaded(const char* path) {
    void* handle = ::dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (handle != nullptr) ::dlclose(handle);
    return handle != nullptr;
  }

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace test
