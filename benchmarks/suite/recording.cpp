#include "recording.hpp"

#include <algorithm>
#include <blockfit/detail/space/candidate_spec.hpp>
#include <cmath>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

template <class Extent, class Visit>
void visit_extent(const std::string& name, Extent& size, Visit& visit) {
  visit(name + "_x", size.x);
  visit(name + "_y", size.y);
  visit(name + "_z", size.z);
}

// The one list of each line's fields, for the heading, the writer and the reader.
constexpr auto kernel_fields = [](auto& all, auto visit) {
  visit("name", all.kernel);
  visit("held_out", all.held_out);
};

constexpr auto candidate_fields = [](auto& one, auto visit) {
  visit_extent("threads", one.threads, visit);
  visit_extent("tile", one.tile, visit);
  visit("rows_per_block", one.rows_per_block);
  visit("dynamic_bytes", one.own_dynamic_bytes);
  visit("registers", one.resources.registers);
  visit("static_bytes", one.resources.static_shared_bytes);
  visit("local_bytes", one.resources.local_bytes);
  visit("max_threads", one.resources.max_threads);
};

constexpr auto case_fields = [](auto& all, auto visit) {
  visit("size", all.size);
  visit("work", all.shape.kind);
  visit("modifiers", all.shape.modifiers);
  visit_extent("count", all.shape.count, visit);
  visit("row_length", all.shape.row_length);
  visit("work_bytes", all.shape.fixed_bytes);
  visit("work_bytes_per_thread", all.shape.bytes_per_thread);
  visit("has_where", all.has_where);
  visit("flops_per_item", all.per_item.flops);
  visit("bytes_per_item", all.per_item.bytes);
  visit("best_fit", all.chose.best_fit);
  visit("max_occupancy", all.chose.max_occupancy);
  visit("toolkit", all.chose.toolkit);
  visit("tuned", all.chose.tuned);
  visit("learnt", all.chose.learnt);
  visit("nearest", all.chose.nearest);
  visit("tune_ns", all.tune_ns);
  visit("learning_ratio", all.learning_ratio);
};

constexpr auto timing_fields = [](auto& one, auto visit) {
  visit_extent("grid", one.grid, visit);
  visit("blocks_per_sm", one.blocks_per_sm);
  visit("ns", one.ns);
  visit("repeat_ns", one.repeat_ns);
  visit("single_ns_1", one.single_ns[0]);
  visit("single_ns_2", one.single_ns[1]);
  visit("single_ns_3", one.single_ns[2]);
};

std::ostream& operator<<(std::ostream& out, blockfit::detail::work_kind kind) {
  return out << static_cast<int>(kind);
}

std::istream& operator>>(std::istream& in, blockfit::detail::work_kind& kind) {
  std::size_t number = 0;
  if (in >> number && number >= blockfit::detail::work_kind_count) in.setstate(std::ios::failbit);
  kind = static_cast<blockfit::detail::work_kind>(number);
  return in;
}

std::ostream& operator<<(std::ostream& out, const pick& index) {
  return index ? out << *index : out << -1;
}

std::istream& operator>>(std::istream& in, pick& index) {
  std::int64_t number = 0;
  in >> number;
  index = number < 0 ? pick{} : pick{number};
  return in;
}

template <class Fields, class Source>
std::string names_of(Fields fields, const Source& source) {
  std::string names;
  fields(source, [&](const std::string& name, const auto&) { names += "," + name; });
  return names + "\n";
}

std::string heading() {
  const recorded_case all;
  const recorded_candidate one;
  return "version,2\n#kernel" + names_of(kernel_fields, all) +
         "#axis,name,points\n#candidate,index" + names_of(candidate_fields, one) + "#case" +
         names_of(case_fields, all) + "#timing,index" + names_of(timing_fields, one);
}

template <class Fields, class Source>
void write_line(std::ostream& out, const std::string& start, Fields fields, const Source& source) {
  out << start;
  fields(source, [&](const std::string&, const auto& value) { out << ',' << value; });
  out << '\n';
}

std::string table_lines(const recorded_case& all) {
  std::ostringstream out;
  write_line(out, "kernel", kernel_fields, all);
  for (const recorded_axis& axis : all.axes) {
    out << "axis," << axis.name;
    for (const std::int64_t point : axis.points) out << ',' << point;
    out << '\n';
  }
  for (std::size_t index = 0; index < all.candidates.size(); ++index) {
    if (all.candidates[index].is_compiled)
      write_line(out, "candidate," + std::to_string(index), candidate_fields,
                 all.candidates[index]);
  }
  return out.str();
}

/// Takes in one line. `table` holds what the next case starts from.
bool read_line(std::istream& line, recorded_case& table, recording& cases) {
  const auto read = [&](const std::string&, auto& value) { line >> value; };
  std::string kind;
  std::size_t index = 0;
  line >> kind;
  if (kind == "kernel") {
    table = {};
    kernel_fields(table, read);
  } else if (kind == "axis") {
    recorded_axis axis;
    line >> axis.name;
    for (std::int64_t point = 0; line >> point;) axis.points.push_back(point);
    table.add_axis(axis);
    return line.eof() && !axis.points.empty();
  } else if (kind == "candidate" && line >> index && index < table.candidates.size()) {
    table.candidates[index].is_compiled = true;
    candidate_fields(table.candidates[index], read);
  } else if (kind == "case" && !table.candidates.empty()) {
    case_fields(cases.emplace_back(table), read);
  } else if (kind == "timing" && !cases.empty() && line >> index &&
             index < cases.back().candidates.size()) {
    timing_fields(cases.back().candidates[index], read);
  } else {
    return false;
  }
  return !line.fail();
}

std::size_t fastest_by(const recorded_case& all, double recorded_candidate::* time) {
  const auto faster = [&](const recorded_candidate& a, const recorded_candidate& b) {
    return a.fits() && (!b.fits() || a.*time < b.*time);
  };
  return static_cast<std::size_t>(
      std::min_element(all.candidates.begin(), all.candidates.end(), faster) -
      all.candidates.begin());
}

}  // namespace

void recorded_case::add_axis(const recorded_axis& axis) {
  if (axes.empty()) candidates.resize(1);
  std::vector<recorded_candidate> product;
  for (const recorded_candidate& shorter : candidates) {
    for (const std::int64_t point : axis.points) {
      recorded_candidate& longer = product.emplace_back();
      longer.block_size = axes.empty() ? static_cast<int>(point) : shorter.block_size;
      longer.values = shorter.values;
      if (!axes.empty()) longer.values.push_back(point);
    }
  }
  candidates = std::move(product);
  axes.push_back(axis);
}

std::string recorded_case::label(std::size_t index) const {
  const recorded_candidate& one = candidates.at(index);
  return blockfit::detail::label(one.block_size, one.values.data(), one.values.size());
}

pick recorded_case::with_block_size(int block_size) const {
  for (std::size_t index = 0; !is_wide() && index < candidates.size(); ++index) {
    if (candidates[index].block_size == block_size) return index;
  }
  return {};
}

double recorded_case::score(pick index) const {
  return index && candidates.at(*index).fits() ? best_ns() / candidates[*index].ns : 0;
}

double recorded_case::tune_allowance_ns() const {
  double one_of_each_ns = 0;
  for (const recorded_candidate& each : candidates) one_of_each_ns += each.ns;
  return 3 * (one_of_each_ns + 1e7);
}

std::size_t recorded_case::winner() const { return fastest_by(*this, &recorded_candidate::ns); }

std::size_t recorded_case::repeat_winner() const {
  return fastest_by(*this, &recorded_candidate::repeat_ns);
}

std::size_t recorded_case::median_candidate() const {
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    if (candidates[index].fits()) ranked.emplace_back(candidates[index].ns, index);
  }
  std::sort(ranked.begin(), ranked.end());
  return ranked.at(ranked.size() / 2).second;
}

void write_csv(std::ostream& out, const recording& cases) {
  out << heading();
  std::string written_table;
  for (const recorded_case& all : cases) {
    const std::string table = table_lines(all);
    if (table != written_table) out << table;
    written_table = table;
    write_line(out, "case", case_fields, all);
    for (std::size_t index = 0; index < all.candidates.size(); ++index) {
      if (all.candidates[index].fits())
        write_line(out, "timing," + std::to_string(index), timing_fields, all.candidates[index]);
    }
  }
}

recording read_csv(const std::string& path) {
  std::ifstream in{path};
  const std::string expected = heading();
  std::string start(expected.size(), ' ');
  in.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start != expected)
    throw std::runtime_error{path + " is missing, or is not from this version of the sweep"};
  recording cases;
  recorded_case table;
  auto number = std::count(expected.begin(), expected.end(), '\n') + 1;
  for (std::string line; std::getline(in, line); ++number) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields{line};
    if (!read_line(fields, table, cases))
      throw std::runtime_error{path + ": line " + std::to_string(number) + " is damaged"};
  }
  return cases;
}

void score_summary::add(double score) {
  ++count_;
  log_sum_ += std::log(score);
  worst_ = std::min(worst_, score);
}

double score_summary::geometric_mean() const {
  return std::exp(log_sum_ / static_cast<double>(count_));
}

}  // namespace bench
