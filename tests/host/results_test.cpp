#include <sys/resource.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <blockfit/detail/store/results_file.hpp>
#include <blockfit/devices.hpp>
#include <csignal>
#include <functional>
#include <random>
#include <thread>

#include "../support/expect.hpp"
#include "../support/scratch_folder.hpp"

using namespace blockfit::detail;
using namespace test;

static int stale_locks = 0;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" int __real_flock(int, int);
extern "C" int __wrap_flock(int descriptor, int operation) {
  if (stale_locks == 0) return __real_flock(descriptor, operation);
  --stale_locks;
  errno = ESTALE;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

result_set results_of(int writer, int count = 1, const char* best = "256", bool is_fresh = true) {
  result_set set;
  for (int i = 0; i < count; ++i) {
    const build_fields build{R"("kernel")", R"("gpu")",       hash_field(1),
                             R"("block")",  R"("kernel<_>")", R"("a.cu")"};
    const result_details details{"4x5",      "settled",   "2/7", "256@1500,64@1600",        "none",
                                 build.axes, build.table, "0/1", "2026-01-01T00:00:00.000Z"};
    set.results[key_for(build, {}, format("{}-{}", {writer, i}))] = {best, is_fresh, details};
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

TEST_CASE("a mark reads back, and is reported if it is cut anywhere") {
  const std::string line =
      R"(kernel="k" failed=64:2 axes="block:" table="k<_, _>" source="a.cu" code=0000000000000001)";
  CHECK(write_results(parse("blockfit-tuning 2\n# why\n" + line + " # note").set) ==
        "blockfit-tuning 2\n# why\n" + line + " # note\n");
  for (std::size_t cut = 1; cut < line.size(); ++cut)
    REQUIRE(parse("blockfit-tuning 2\n" + line.substr(0, cut)).report.damaged.size() == 1);
}

TEST_CASE("a damaged field of version 2 is named") {
  const std::string clean = write_results(results_of(0));
  for (const auto& [from, to] : {std::pair{"size=4x5", "size=4x"},
                                 {"size=4x5", "size=99999999999999999999"},
                                 {"state=settled", "state=Settled"},
                                 {"ns=256@1500", "ns=256@0"},
                                 {"ns=256@1500", "ns=@"},
                                 {"timed=2/7", "timed=many"}}) {
    const reading read = parse(replaced(clean, from, to));
    REQUIRE(read.report.damaged.size() == 1);
    expect_words(read.report.damaged[0],
                 {std::string{from}.substr(0, std::string{from}.find('=') + 1)});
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
  expect_words(read_file(file), {"# ours\nblockfit-tuning 2\n# why\n", "\"0-0\" best=128",
                                 "\"0-1\" best=64", "\"0-2\" best=128", "# damaged: <<<<<<< HEAD"});
  CHECK(static_cast<int>(std::filesystem::status(file).permissions()) == 0640);
  CHECK(std::distance(std::filesystem::directory_iterator{path()}, {}) == 2);
}

TEST_CASE_FIXTURE(results_folder, "a newer or foreign file is never overwritten") {
  for (const auto& [text, words] :
       {std::pair{"blockfit-tuning 3\n", "version 3"},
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

TEST_CASE_FIXTURE(
    results_folder,
    "an unfinished search never replaces a settled one, and a full file refuses aloud") {
  REQUIRE(save(results_of(0, 1, "64")) == cudaSuccess);
  result_set unfinished = results_of(0, 2, "128");
  for (auto& each : unfinished.results)
    each.second.details = parse(replaced(write_results(results_of(0)), "settled", "unfinished"))
                              .set.results.begin()
                              ->second.details;
  REQUIRE(save(unfinished) == cudaSuccess);
  expect_words(read_file(file), {R"("0-0" best=64)", R"("0-1" best=128)"});
  REQUIRE(save(results_of(0, 2, "32", false)) == cudaSuccess);
  expect_words(read_file(file), {R"("0-0" best=64)", R"("0-1" best=32)"});

  const std::string full = read_file(file) + "#" +
                           std::string(most_results_bytes - read_file(file).size() - 9, '-') + "\n";
  write_file(file, full);
  CHECK(save(results_of(1)) == cudaErrorInvalidValue);
  expect_words(why, {"over the limit"});
  CHECK(std::filesystem::file_size(file) == full.size());
}

TEST_CASE_FIXTURE(results_folder, "of two unsettled searches, the one that came further stays") {
  const auto save_as = [&](const char* best, const char* state) {
    const std::string text = replaced(write_results(results_of(0, 1, best)), "settled", state);
    result_set fresh;
    fresh.cover_with(parse(text).set, true);
    REQUIRE(save(fresh) == cudaSuccess);
    return read_file(file);
  };
  expect_words(save_as("32", "unfinished"), {"best=32"});
  expect_words(save_as("64", "finalists"), {"best=64"});
  expect_words(save_as("96", "unfinished"), {"best=64"});
  expect_words(save_as("128", "finalists"), {"best=128"});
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
  file_lock held{file};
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

TEST_CASE_FIXTURE(results_folder, "a lock that goes stale is opened again, but not for ever") {
  stale_locks = 3;
  CHECK(save(results_of(0)) == cudaSuccess);
  stale_locks = 1000;
  CHECK(save(results_of(1)) == cudaErrorOperatingSystem);
  stale_locks = 0;
  CHECK(saved_count() == 1);
}

TEST_CASE_FIXTURE(results_folder, "a comment on the first line survives, and a conflict is named") {
  const std::string line = replaced(write_results(results_of(0)), "blockfit-tuning 2\n", "");
  write_file(file,
             "blockfit-tuning 2  # ours\n<<<<<<< HEAD\n" + line + "=======\n>>>>>>> theirs\n");
  const reading read = parse(read_file(file));
  REQUIRE(read.report.damaged.size() == 3);
  for (const std::string& message : read.report.damaged)
    expect_words(message, {"Git conflict marker"});
  REQUIRE(save(results_of(1)) == cudaSuccess);
  CHECK(starts_with(read_file(file), "blockfit-tuning 2 # ours\n"));
}

TEST_CASE_FIXTURE(results_folder, "every kind of save changes only the contents") {
  std::function<void(const std::string&, int)> save_to = [&](const std::string& to, int mark) {
    if (save_results(to, results_of(mark, 20), why) != cudaSuccess) throw std::runtime_error{why};
  };
  SUBCASE("results") {}
  SUBCASE("a device") {
    save_to = [](const std::string& to, int mark) {
      blockfit::save_device(to, {std::string(600, '#') + std::to_string(mark) + "-0"});
    };
  }
  const std::string link = *this / "link";
  REQUIRE(::symlink("results", link.c_str()) == 0);
  save_to(link, 1);
  expect_words(read_file(file), {"1-0"});

  if (::geteuid() == 0) REQUIRE(::chown(file.c_str(), 1234, 5678) == 0);
  REQUIRE(::chmod(file.c_str(), 02664) == 0);
  const ssize_t attribute_bytes = ::setxattr(file.c_str(), "user.note", "abc", 3, 0) == 0 ? 3 : -1;
  struct stat before{};
  struct stat after{};
  ::stat(file.c_str(), &before);
  save_to(link, 2);
  ::stat(file.c_str(), &after);
  CHECK(std::filesystem::is_symlink(link));
  CHECK((after.st_uid == before.st_uid && after.st_gid == before.st_gid &&
         after.st_mode == before.st_mode));
  CHECK(::getxattr(file.c_str(), "user.note", nullptr, 0) == attribute_bytes);

  REQUIRE(::link(file.c_str(), (*this / "hard").c_str()) == 0);
  save_to(link, 3);
  const std::string saved = read_file(*this / "hard");
  expect_words(saved, {"3-0"});

  const pid_t full = in_child([&] {
    const rlimit tiny{512, 512};
    std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &tiny);
    try {
      save_to(link, 4);
    } catch (const std::runtime_error&) {
      return 0;
    }
    return 1;
  });
  CHECK(exit_status(full) == 0);
  CHECK(read_file(file) == saved);
  CHECK(std::distance(std::filesystem::directory_iterator{path()}, {}) == 3);
}
