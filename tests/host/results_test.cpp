#include <sys/resource.h>
#include <sys/wait.h>

#include <blockfit/detail/store/results_file.hpp>
#include <csignal>
#include <random>
#include <thread>

#include "../support/expect.hpp"
#include "../support/scratch_folder.hpp"

using namespace blockfit::detail;
using namespace test;

namespace {

result_set results_of(int writer, int count = 1, const char* best = "256", bool is_fresh = true) {
  result_set set;
  for (int i = 0; i < count; ++i) {
    set.results[key_for({"kernel", "gpu", 1}, {}, format("{}-{}", {writer, i}))] = {best, is_fresh};
  }
  return set;
}

struct reading {
  cudaError_t status = cudaSuccess;
  std::string why;
  result_set set;
  blockfit::load_report report;
};

reading parse(const std::string& text) {
  reading read;
  read.status = read_results(text, read.set, read.report, read.why);
  return read;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

template <class Body>
pid_t in_child(Body body) {
  const pid_t child = ::fork();
  if (child == 0) std::_Exit(body());
  return child;
}

int exit_status(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

struct results_folder : scratch_folder {
  std::string file = *this / "results";
  std::string why;

  cudaError_t save(const result_set& set) {
    return save_results(file, set, why, std::chrono::seconds{30});
  }
  std::size_t saved_count() const {
    const reading read = parse(read_file(file));
    CHECK((read.status == cudaSuccess && read.report.damaged.empty()));
    return read.set.results.size();
  }
};

}  // namespace

TEST_CASE("line endings, a BOM, blanks and comments read as a clean file does") {
  const std::string clean = write_results(results_of(0, 3));
  for (const std::string& text :
       {replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), "\xEF\xBB\xBF" + clean,
        replaced(clean, "\n", " \t\n\n  "), replaced(clean, "\n", " # note\n# more\n"),
        replaced(clean, " best=", "\t best = "), clean.substr(0, clean.size() - 1)}) {
    const reading read = parse(text);
    result_set bare;
    bare.merge(read.set);
    CHECK(read.report.damaged.empty());
    CHECK(write_results(bare) == clean);
  }
}

TEST_CASE("a line cut anywhere is reported by number, and the others load") {
  const std::string clean = write_results(results_of(0, 3));
  const std::size_t start = clean.find('\n', clean.find("kernel=")) + 1;
  const std::size_t end = clean.find('\n', start);
  for (std::size_t cut = start + 1; cut < end; ++cut) {
    const reading read = parse(clean.substr(0, cut) + clean.substr(end));
    REQUIRE(read.set.results.size() == 2);
    REQUIRE(read.report.damaged.size() == 1);
    REQUIRE(starts_with(read.report.damaged[0], "line 3: "));
  }
}

TEST_CASE("size limits refuse") {
  expect_words(parse(std::string(most_results_bytes + 1, '\n')).why, {"over the limit"});
  std::string junk = "blockfit-tuning 1\n";
  for (std::size_t line = 0; line <= most_results; ++line) junk += "x\n";
  expect_words(parse(junk).why, {"over the limit"});
}

TEST_CASE_FIXTURE(results_folder,
                  "a save merges: fresh results win, and comments and damaged lines stay") {
  write_file(file,
             "# ours\n" +
                 replaced(write_results(results_of(0, 2, "64")), "\nkernel", "\n# why\nkernel") +
                 "<<<<<<< HEAD\n");
  REQUIRE(::chmod(file.c_str(), 0640) == 0);
  REQUIRE(::symlink(file.c_str(), (*this / "link").c_str()) == 0);
  result_set mine = results_of(0, 3, "128", false);
  mine.results.begin()->second.is_fresh = true;
  REQUIRE(save_results(*this / "link", mine, why) == cudaSuccess);
  expect_words(read_file(file), {"# ours\nblockfit-tuning 1\n# why\n", "\"0-0\" best=128",
                                 "\"0-1\" best=64", "\"0-2\" best=128", "# damaged: <<<<<<< HEAD"});
  CHECK(static_cast<int>(std::filesystem::status(file).permissions()) == 0640);
  CHECK(std::distance(std::filesystem::directory_iterator{path()}, {}) == 2);
}

TEST_CASE_FIXTURE(results_folder, "a newer or foreign file is never overwritten") {
  for (const auto& [text, words] :
       {std::pair{"blockfit-tuning 2\n", "version 2"},
        {"shopping list\n", "not a file of this kind"},
        {"\xFF\xFE"
         "b",
         "UTF-16"},
        {"# my notes, and nothing else\n", "not a file of this kind"}}) {
    write_file(file, text);
    why.clear();
    CHECK(save(results_of(0)) != cudaSuccess);
    expect_words(why, {words});
    CHECK(read_file(file) == text);
  }
  CHECK(save_results(path(), results_of(0), why) == cudaErrorInvalidValue);
}

TEST_CASE_FIXTURE(results_folder, "32 processes saving at once lose nothing") {
  std::vector<pid_t> children;
  children.reserve(32);
  for (int writer = 0; writer < 32; ++writer) {
    children.push_back(
        in_child([&] { return save(results_of(writer, 5)) + save(results_of(100 + writer, 5)); }));
  }
  for (const pid_t child : children) CHECK(exit_status(child) == 0);
  CHECK(saved_count() == 320);
}

TEST_CASE_FIXTURE(results_folder,
                  "a writer killed at any point leaves a readable file and no lock") {
  REQUIRE(save(results_of(0, 50)) == cudaSuccess);
  std::mt19937 random{3};
  for (int round = 1; round <= 25; ++round) {
    const pid_t child = in_child([&] {
      while (save(results_of(0, 50, "128")) == cudaSuccess) continue;
      return 1;
    });
    std::this_thread::sleep_for(std::chrono::microseconds{random() % 30'000});
    ::kill(child, SIGKILL);
    CHECK(exit_status(child) == SIGKILL);
    CHECK(saved_count() == 50);
  }
  CHECK(save(results_of(1)) == cudaSuccess);
}

TEST_CASE_FIXTURE(results_folder,
                  "a lock that a live process keeps is reported, not waited on for ever") {
  file_lock held{file + ".blockfit-lock"};
  REQUIRE(held.acquire({}, why) == cudaSuccess);
  CHECK(save_results(file, results_of(0), why, std::chrono::milliseconds{20}) == cudaErrorTimeout);
}

TEST_CASE_FIXTURE(results_folder,
                  "a full or read-only disk is reported, and the file stays as it was") {
  REQUIRE(save(results_of(0)) == cudaSuccess);
  const auto fails_with = [&](const char* words) {
    return save(results_of(1, 99)) == cudaErrorOperatingSystem &&
                   why.find(words) != std::string::npos
               ? 0
               : 1;
  };
  const auto full = [&] {
    const rlimit tiny{512, 512};
    std::signal(SIGXFSZ, SIG_IGN);
    return ::setrlimit(RLIMIT_FSIZE, &tiny) + fails_with("too large");
  };
  const auto not_root = [&] {
    return ::geteuid() == 0 && ::setuid(65534) != 0 ? 1 : fails_with("Permission denied");
  };
  CHECK(exit_status(in_child(full)) == 0);
  ::chmod(file.c_str(), 0444);
  for (const mode_t folder_mode : {0555U, 0777U}) {
    ::chmod(path().c_str(), folder_mode);
    CHECK(exit_status(in_child(not_root)) == 0);
  }
  CHECK(saved_count() == 1);
}
