#pragma once

#include <memory>

// GCC gives `std::make_shared` and a map's `operator[]` or `try_emplace` a "unique" symbol, and
// `dlclose` never unloads a library that has bound one. These do the same without.
namespace blockfit::detail {

template <class T>
std::shared_ptr<T> share(T* owned) {
  return std::shared_ptr<T>{owned};
}

/// The value at `key`, which is added if it is missing.
template <class Map>
typename Map::mapped_type& entry(Map& map, const typename Map::key_type& key) {
  const auto found = map.lower_bound(key);
  if (found != map.end() && !map.key_comp()(key, found->first)) return found->second;
  return map.emplace_hint(found, key, typename Map::mapped_type{})->second;
}

}  // namespace blockfit::detail
