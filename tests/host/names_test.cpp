// What tables are called, and which records are theirs.
#include <blockfit/detail/space/name_match.hpp>

#include "../support/expect.hpp"
#include "../support/fake_tuning.hpp"
#include "../support/in_child.hpp"

using namespace blockfit;
using namespace test;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): as nvcc wraps a lambda
template <class Function, Function, unsigned>
struct __nv_dl_tag {};
template <class Tag, class... Captures>
struct __nv_dl_wrapper_t {};
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace mesh {
using levels = std::map<std::string, std::vector<std::vector<double>>>;
template <class T>
void advance(levels&, const levels&, T) {}
}  // namespace mesh

template <unsigned NUMBER, class T = float>
using lambda =
    __nv_dl_wrapper_t<__nv_dl_tag<decltype(&mesh::advance<T>), mesh::advance<T>, NUMBER>, T*>;

template <int HEAD, int THREADS>
struct traits {};

template <class... Types>
void each(float* data, int) {
  if (data != nullptr) *data = static_cast<float>(typeid(void (*)(Types...)).hash_code());
}

template <int BLOCK_SIZE, class... Types>
void loop(float* data, int n) {
  each<Types...>(data + BLOCK_SIZE, n);
}

namespace {

template <class... Types>
scale_kernel loop_over() {
  return fake_kernel(block_sizes<64, 96, 256>, [](auto block) { return loop<block, Types...>; });
}

template <int HEAD>
scale_kernel attention() {
  return fake_kernel(block_sizes<64, 96, 256>,
                     [](auto block) { return each<traits<HEAD, block>>; });
}

std::string without_hash(const std::string& name) {
  return name.substr(0, name.find('~')) + name.substr(name.find('~') + 5);
}

}  // namespace

TEST_CASE("a name has what tells a template's tables apart") {
  CHECK(loop_over<>().name() == "loop");
  CHECK(loop_over<long, const char*>().name() == "loop[long, char const*]");
  CHECK(attention<64>().name() == "each[traits<64, _>]");
  CHECK(without_hash(loop_over<lambda<2>>().name()) == "loop[advance#2]");
  CHECK(loop_over<lambda<2>>().name() != loop_over<lambda<2, double>>().name());
  CHECK(without_hash(loop_over<mesh::levels, bool>().name()) == "loop[std::map, bool]");
  CHECK(make_kernel(block_sizes<64>, values<1, 2>, [](auto block, auto items) {
          return scale<block, items>;
        }).name() == "test::scale");
}

TEST_CASE("a member is called the same under GCC and Clang") {
  for (const auto& [gcc, clang] : {std::pair{"long int, true", "long, true"},
                                   {"long long unsigned int", "unsigned long long"},
                                   {"{anonymous}::a<b<short unsigned int> >*",
                                    "(anonymous namespace)::a<b<unsigned short>> *"}})
    CHECK(detail::short_arguments(gcc) == detail::short_arguments(clang));
  const auto members = make_family(types<std::int64_t>, block_sizes<64, 96>,
                                   [](auto, auto block) { return loop<block>; });
  CHECK(members.select(type<std::int64_t>).name() == "loop[long]");
  CHECK(members.named("sum").name() == "loop[sum]");
  CHECK(members.named("sum").select(type<std::int64_t>).name() == "loop[sum, long]");
}

TEST_CASE("named copies its text, and equal text gives the same kernel") {
  std::string text = "pressure.update";
  const scale_kernel kernel = loop_over<lambda<1>>().named(text);
  text.assign(text.size(), 'x');
  CHECK(kernel.name() == "loop[pressure.update]");
  CHECK(state_of(kernel.named("other").named("pressure.update")) == state_of(kernel));
  CHECK(state_of(kernel.named("")) == state_of(loop_over<lambda<1>>()));
  CHECK(kernel.named("a\nb").name() == "loop[a b]");
}

TEST_CASE("a name can be typed in short") {
  for (const char* wanted : {"each", "ns::each", "each[step#2]", " step#2 ",
                             "[step#2~3fa1,long int]", "each [step#2, long]"})
    CHECK(detail::is_called("ns::each[step#2~3fa1, long]", wanted));
  for (const char* wanted :
       {"", "ach", "step", "step#", "step#21", "each[long]", "step#2~0000", "[]"})
    CHECK_FALSE(detail::is_called("ns::each[step#2~3fa1, long]", wanted));
  const auto print_choices = [](fake_gpus&) {
    for (const char* name : {"halo left", "halo"})
      std::fprintf(stderr, "%d ", loop_over<lambda<1>>().named(name).plan(large()).block_size());
  };
  CHECK(stderr_with("BLOCKFIT_PIN", "halo left=96", print_choices) == "96 256 ");
}

TEST_CASE_FIXTURE(tuning, "tables never take each other's results") {
  const auto tables = [] {
    return std::vector<scale_kernel>{loop_over<lambda<1>>(),
                                     loop_over<lambda<2>>(),
                                     attention<64>(),
                                     attention<256>(),
                                     loop_over<int>().named("a"),
                                     loop_over<int>().named("b"),
                                     loop_over<char>().named("a")};
  };
  for (std::size_t tuned = 0; tuned < tables().size(); ++tuned) {
    const scale_tuner first = tuner(tables()[tuned]);
    first.tune(large(), some_stream(), run);
    for (std::size_t asked = 0; asked < tables().size(); ++asked) {
      const scale_tuner other = tuner(tables()[asked]);
      other.import_results(first.export_results());
      other.freeze();
      CHECK(other.best(large()).block_size() == (asked == tuned ? 96 : 256));
    }
  }
}

TEST_CASE_FIXTURE(tuning,
                  "results follow a table that gets a name, and a named lambda that moves") {
  for (const scale_kernel& before :
       {loop_over<lambda<4>>(), loop_over<lambda<3>>().named("flux")}) {
    const scale_tuner first = tuner(before);
    first.tune(large(), some_stream(), run);
    const scale_tuner later = tuner(loop_over<lambda<4>>().named("flux"));
    later.import_results(first.export_results());
    later.freeze();
    CHECK(later.best(large()).block_size() == 96);
  }
}

TEST_CASE_FIXTURE(tuning, "an old result for a bare name serves only the table whose code it has") {
  const scale_tuner first = tuner(loop_over<lambda<1>>());
  first.tune(large(), some_stream(), run);
  const std::string text = first.export_results();
  const std::string start = R"(blockfit-tuning 1
kernel="loop" gpu="NVIDIA H100 80GB HBM3, sm_90, 132 SMs" work=elements(2^24) dynamic=0 tag="" best=96 )";
  for (const std::string& table : {std::string{}, "table=" + std::string(600, 'x') + ' '}) {
    for (const auto& [kernel, expected] :
         {std::pair{loop_over<lambda<1>>(), 96}, {loop_over<lambda<2>>(), 256}}) {
      const scale_tuner other = tuner(kernel);
      CHECK(other.import_results(start + table + text.substr(text.rfind("code="))).results == 1);
      other.freeze();
      CHECK(other.best(large()).block_size() == expected);
    }
  }
}

TEST_CASE("a table is known by what its instantiations have in common") {
  std::string pattern = "f<64, a<1, 2>, (e)0, c<5>, true>(b<3, 4>*, int)";
  CHECK_FALSE(detail::merge_signatures(pattern, "f<32, a<1, 7>, (e)1, d<6>, true>(b<3, 4>*, int)"));
  CHECK(pattern == "f<_, a<1, _>, _, _, true>(b<3, 4>*, int)");
  CHECK(detail::merge_signatures(pattern, "f<8, _, (e)2, int, true>(b<3, 4>*, int)"));
  CHECK_FALSE(detail::merge_signatures(pattern, "f<8, _, _, _, false>(b<3, 4>*, int)"));
}
