#pragma once

namespace blockfit::detail {

/// The one friend of the public classes. Each keeps what blockfit needs of it in `data_`, and its
/// private constructors take an `access` first.
struct access {
  template <class Public>
  static constexpr const auto& data(const Public& object) {
    return object.data_;
  }

  /// For the bases in <blockfit/launcher.hpp>, which end in the derived class's `run`.
  template <class Public, class... Parts>
  static auto run(const Public& object, Parts&&... parts) {
    return object.run(parts...);
  }

  template <class Public>
  static auto kernel_of(const Public& object) {
    return object.state();
  }

  template <class Public, class... Parts>
  static constexpr Public make(const Parts&... parts) {
    return Public{access{}, parts...};
  }
};

}  // namespace blockfit::detail
