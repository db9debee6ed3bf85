// Uses every public header on a user's own types. test_guests.py builds it in hostile surroundings.
#include <blockfit/autotune.hpp>
#include <blockfit/baked.hpp>
#include <blockfit/family.hpp>
#include <blockfit/formats.hpp>
#include <blockfit/graph.hpp>
#include <blockfit/offline.hpp>
#include <blockfit/testing.hpp>
#include <blockfit/tune.hpp>
#include <blockfit/tuned_graph.hpp>
#include <blockfit/warm_up.hpp>

struct view {
  float* data;
};
struct own_stream {
  static cudaStream_t get() { return nullptr; }
};
enum layout { flat, tiled };
struct large_tile {
  float values[9000];
};

template <int THREADS, layout LAYOUT>
__global__ void fill_view(view out, const view& other, int count) {
  const large_tile& tile = blockfit::shared<large_tile>();
  if (blockfit::global_index() < count) *out.data = *other.data + tile.values[THREADS + LAYOUT];
}

static const auto constant_table = blockfit::make_kernel(
    blockfit::block_sizes<64, 128>, blockfit::values<flat, tiled>, [](auto block, auto shape) {
      return blockfit::candidate(fill_view<block, shape>, blockfit::storage<large_tile>);
    });

static const auto members = blockfit::make_family(
    blockfit::types<view, int>, blockfit::cases<flat, tiled>, blockfit::up_to<8>,
    blockfit::block_sizes<64>, blockfit::values<1>.named("one"),
    [](auto, auto shape, auto, auto block, auto) { return fill_view<block, shape>; });

struct baked_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  static constexpr long long kept[][2] = {{0, 64}};
  static constexpr blockfit::baked_choice choices[] = {{0, 90, "elements", 1, 1, 1}};
};

std::string use_a_baked_table() {
  return blockfit::make_kernel(blockfit::block_sizes<32, 64>,
                               blockfit::baked_table<baked_results>{},
                               [](auto block) { return fill_view<block, flat>; })
      .name();
}

bool use_a_family(view out, layout shape) {
  const auto work = blockfit::rows(9, 9).prefer(64, shape).batch_invariant();
  const auto launch = [&](auto, auto, auto, const auto& member) {
    member.launch(work, nullptr, out, out, 1);
  };
  members.select(blockfit::type<view>, shape, 3).launch(work, nullptr, out, out, 1);
  members.visit(1, shape, 3, launch);
  const blockfit::tuner tuner{members};
  tuner.with_key("key").select(blockfit::type<int>, shape, 3).launch(work, nullptr, out, out, 1);
  const auto output = [](auto, auto, auto, const auto& each) { return each.value("one"); };
  return tuner.try_visit(0, shape, 3, launch) == cudaSuccess &&
         blockfit::compare_candidates(members, work, output).all_agree();
}

std::size_t use_everything(view out, int bytes, cudaGraph_t graph) {
  const auto kernel = blockfit::make_kernel(blockfit::block_sizes<64>, [=](auto block) {
    return blockfit::candidate(fill_view<block, flat>, blockfit::dynamic_bytes(bytes));
  });
  const auto work = blockfit::work{[](auto) { return dim3{2}; }}
                        .where([out](auto) { return out.data != nullptr; }, "has data")
                        .dynamic_shared([](auto each) { return each.block_size(); });
  kernel.launch(work, own_stream{}, out, out, flat);
  const auto plan = constant_table.plan(blockfit::rows(bytes, 9), blockfit::pinned(64, tiled));
  plan.launch(nullptr, out, out, 1L);
  blockfit::update_kernel_node(blockfit::add_kernel_node(graph, {}, plan, out, out, 1), plan, out,
                               out, 2);

  const blockfit::tuner tuner{constant_table};
  tuner.load("results");
  tuner.with_key(1).launch(work, nullptr, out, out, 1);
  tuner.tune(work, nullptr, [&](const auto& trial) { trial.launch(nullptr, out, out, 1); });
  tuner.plan(work).launch(nullptr, out, out, 1);
  tuner.warm_up(nullptr, [] {});
  tuner.save("results");
  blockfit::save_device("device", blockfit::load_device("device"));
  const auto twin = blockfit::offline(constant_table, "t4");
  const auto output = [](const auto& each) { return std::vector{each.occupancy()}; };
  return blockfit::compare_candidates(kernel, work, output).groups.size() +
         twin.plans(work).size() + blockfit::to_json(twin.explain(work)).size() +
         blockfit::to_svg(tuner.explain(work)).size();
}
