#pragma once

#include <blockfit/detail/hardware/cliffs.hpp>
#include <blockfit/detail/hardware/occupancy.hpp>
#include <blockfit/detail/support/text.hpp>
#include <cstdint>
#include <numeric>
#include <string>

// Wording that `explain` and blockfit-inspect share.
namespace blockfit::detail {

/// "registers", or "threads+shared" when several resources run out together.
inline std::string limiter_names(unsigned limiters) {
  const struct {
    unsigned bit;
    const char* name;
  } known[] = {{OCC_LIMIT_WARPS, "threads"},
               {OCC_LIMIT_REGISTERS, "registers"},
               {OCC_LIMIT_SHARED_MEMORY, "shared"},
               {OCC_LIMIT_BLOCKS, "blocks"},
               {OCC_LIMIT_BARRIERS, "barriers"}};
  std::string names;
  for (const auto& limiter : known) {
    if ((limiters & limiter.bit) != 0) append(names, names.empty() ? "{}" : "+{}", {limiter.name});
  }
  return names;
}

/// Lines such as "16 B less: 2 blocks per SM, not 1."
inline void append_cliffs(std::string& out, const occupancy_cliffs& cliffs, int blocks_per_sm) {
  const auto line = [&](const cliff& edge, const char* change) {
    if (edge.distance == 0) return;
    append(out, "{} {}: {} {} per SM, not {}.\n",
           {edge.distance, change, edge.blocks_per_sm, edge.blocks_per_sm == 1 ? "block" : "blocks",
            blocks_per_sm});
  };
  line(cliffs.fewer_shared_bytes, "B less");
  line(cliffs.more_shared_bytes, "B more");
  line(cliffs.fewer_registers,
       cliffs.fewer_registers.distance == 1 ? "register less" : "registers less");
  line(cliffs.more_registers,
       cliffs.more_registers.distance == 1 ? "register more" : "registers more");
}

/// Takes bytes by block size, and finds whether they lie exactly on one line.
class byte_line {
 public:
  void add(std::int64_t block_size, std::int64_t bytes) {
    if (points_++ == 0) {
      first_block_ = block_size;
      first_bytes_ = bytes;
    } else if (run_ == 0 && block_size != first_block_) {
      run_ = block_size - first_block_;
      rise_ = bytes - first_bytes_;
    } else if (run_ == 0 ? bytes != first_bytes_
                         : (bytes - first_bytes_) * run_ != rise_ * (block_size - first_block_)) {
      bent_ = true;
    }
  }

  bool is_straight() const { return !bent_ && run_ != 0; }
  bool grows() const { return is_straight() && rise_ * run_ > 0; }

  /// The block size at which a growing line reaches `bytes`, rounded down.
  std::int64_t block_size_at(std::int64_t bytes) const {
    return (first_block_ * rise_ + (bytes - first_bytes_) * run_) / rise_;
  }

  /// "40 + 8 × BLOCK_SIZE"; empty unless the line is straight, from a whole number of bytes up.
  std::string formula() const {
    if (!is_straight() || rise_ * run_ < 0 || rise_ * first_block_ % run_ != 0) return {};
    const std::int64_t fixed = first_bytes_ - rise_ * first_block_ / run_;
    if (rise_ == 0) return format("{}", {fixed});
    const std::int64_t common = std::gcd(rise_, run_) * (run_ < 0 ? -1 : 1);
    std::string text;
    if (fixed != 0) append(text, "{} + ", {fixed});
    if (rise_ != common) append(text, "{} \xC3\x97 ", {rise_ / common});
    append(text, run_ == common ? "BLOCK_SIZE" : "BLOCK_SIZE / {}", {run_ / common});
    return text;
  }

 private:
  int points_ = 0;
  bool bent_ = false;
  std::int64_t first_block_ = 0;
  std::int64_t first_bytes_ = 0;
  std::int64_t run_ = 0;
  std::int64_t rise_ = 0;
};

}  // namespace blockfit::detail
