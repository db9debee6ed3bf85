// The search of large spaces, on made-up ones.
#include <doctest/doctest.h>

#include <blockfit/detail/search/space_search.hpp>
#include <set>

using namespace blockfit::detail;

namespace {

using points = std::vector<std::size_t>;

point_space whole_product(const axis_lengths& lengths) {
  std::size_t size = 1;
  for (const std::size_t length : lengths) size *= length;
  return {lengths, std::vector<bool>(size, true)};
}

/// It is least at `best`, and doubles over the length of each axis.
auto bowl(const point_space& space, std::size_t best) {
  return [axes = varying_axes(space.lengths), best](std::size_t point) {
    double doublings = 0;
    for (const point_axis& axis : axes) {
      doublings += std::abs(static_cast<double>(axis.position(point)) -
                            static_cast<double>(axis.position(best))) /
                   static_cast<double>(axis.length);
    }
    return 1000 * std::exp2(doublings);
  };
}

/// Tries the first allowed point, and then batches until the search stops.
template <class Time>
space_search finished(const point_space& space, Time time_of) {
  std::size_t first = 0;
  while (!space.allows(first)) ++first;
  space_search search{space, {{first, time_of(first)}}};
  std::set<std::size_t> seen{first};
  while (search.is_promising()) {
    const points batch = search.ask(space_search::usual_batch, {});
    REQUIRE_FALSE(batch.empty());
    for (const std::size_t point : batch) {
      REQUIRE((space.allows(point) && seen.insert(point).second));
      search.tried.push_back({point, time_of(point)});
    }
  }
  return search;
}

double best_ns(const space_search& search) {
  double best = HUGE_VAL;
  for (const tried_point& each : search.tried) best = std::min(best, each.ns_or_infinity());
  return best;
}

}  // namespace

TEST_CASE("the first batch of a large space spreads over every axis") {
  const point_space space = whole_product({4, 1, 2, 8, 3, 1, 2, 64, 2, 2});
  for (const auto& tried : {std::vector<tried_point>{}, {{0, 1000}}, {{0, 0}}}) {
    const points batch = space_search{space, tried}.ask(24, {});
    REQUIRE(batch.size() == 24);
    for (const point_axis& axis : varying_axes(space.lengths)) {
      const auto upper = std::count_if(batch.begin(), batch.end(), [&](std::size_t point) {
        return axis.position(point) >= axis.length / 2;
      });
      CHECK((upper >= 6 && upper <= 18));
    }
  }
}

TEST_CASE("a search of a large space finds the best, stops, and repeats from its tries") {
  const point_space space = whole_product({8, 8, 1, 6, 4, 4, 2});
  const space_search search = finished(space, bowl(space, 7777));
  CHECK(best_ns(search) == 1000);
  REQUIRE((search.tried.size() >= 128 && search.tried.size() <= 200));

  const space_search resumed{space, {search.tried.begin(), search.tried.begin() + 49}};
  std::size_t next = 49;
  for (const std::size_t point : resumed.ask(space_search::usual_batch, {}))
    CHECK(point == search.tried[next++].point);
}

TEST_CASE("a search of a large space learns where points fail") {
  const point_space space = whole_product({8, 8, 8, 8});
  const auto time_of = bowl(space, 03425);
  const space_search search =
      finished(space, [&](std::size_t point) { return point >= 04000 ? 0 : time_of(point); });
  CHECK(best_ns(search) == 1000);
  const auto failures = std::count_if(search.tried.begin() + 25, search.tried.end(),
                                      [](const tried_point& each) { return each.ns == 0; });
  CHECK(static_cast<std::size_t>(failures) < (search.tried.size() - 25) / 4);
}

TEST_CASE("a search of a large space comes near the best on long axes") {
  const point_space space = whole_product({4096, 256, 4});
  CHECK(best_ns(finished(space, bowl(space, 1'234'567))) < 1030);
}

TEST_CASE("a search of a large space moves axes that may only change together") {
  point_space space = whole_product({8, 8, 8, 8, 8, 8, 8});
  for (std::size_t point = 0; point < space.is_allowed.size(); ++point)
    space.is_allowed[point] = point % 8 == point / 8 % 8;
  CHECK(best_ns(finished(space, bowl(space, 02516344))) == 1000);
}

TEST_CASE("a search of a large space ends where all points are alike, or all fail") {
  const point_space space = whole_product({16, 16, 4});
  for (const double ns : {1000.0, 0.0})
    CHECK(finished(space, [&](std::size_t) { return ns; }).tried.size() == 145);
}

TEST_CASE("favourites that may be tried go first, and keep a search of a large space going") {
  point_space space = whole_product({16, 16, 4});
  space.is_allowed[9] = false;
  const points batch =
      space_search{space, {{5, 1000}}, {700, 9, 5, SIZE_MAX, 700, 33, 2}}.ask(4, {33});
  REQUIRE(batch.size() == 4);
  CHECK((batch[0] == 700 && batch[1] == 2));

  space_search search = finished(space, [](std::size_t) { return 1000.0; });
  search.favourites = {9, search.tried.back().point};
  CHECK_FALSE(search.is_promising());
  search.favourites = search.ask(1, {});
  CHECK(search.is_promising());
}

TEST_CASE("excluded points are pending, and tries that are not allowed are ignored") {
  point_space space = whole_product({16, 16, 4});
  space.is_allowed[9] = false;
  const space_search search{space, {{0, 1000}}};
  const points batch = search.ask(8, {});
  CHECK(space_search{space, {{9, 1}, {0, 1000}, {SIZE_MAX, 1}}}.ask(8, {9, SIZE_MAX}) == batch);
  CHECK(search.ask(4, {batch.begin(), batch.begin() + 4}).size() == 4);

  const point_space line = whole_product({9});
  CHECK(space_search{line, {{0, 1000}}}.ask(1, {}) == points{8});
  CHECK(space_search{line, {{0, 1000}}}.ask(1, {8}) == points{4});
}

TEST_CASE("a search finds the last points of a sparse space, and then has nothing to ask") {
  point_space space{{64, 64, 64}, std::vector<bool>(64 * 64 * 64)};
  space_search search{space, {}};
  CHECK((search.ask(24, {}).empty() && !search.is_promising()));

  const points allowed{3, 100'000, 262'143};
  for (const std::size_t point : allowed) space.is_allowed[point] = true;
  const points batch = search.ask(SIZE_MAX, {});
  CHECK(std::is_permutation(batch.begin(), batch.end(), allowed.begin(), allowed.end()));
  CHECK((search.ask(24, allowed).empty() && search.ask(0, {}).empty() && search.is_promising()));

  for (const std::size_t point : allowed) search.tried.push_back({point, 1000});
  CHECK((search.ask(24, {}).empty() && !search.is_promising()));
  CHECK(space_search{whole_product({1, 1}), {}}.ask(24, {}) == points{0});
}
