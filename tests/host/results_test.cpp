#include <sys/resource.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <blockfit/detail/records/tuning_file.hpp>
#include <blockfit/devices.hpp>
#include <csignal>
#include <functional>
#include <numeric>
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

constexpr char header[] = "blockfit-tuning 3\n";

/// As a save writes it.
std::string line_of(const std::string& tag, const std::string& times = "256@1500,64@1600",
                    const char* state = "settled", int day = 1) {
  return format(
      R"x(kernel="k" gpu="g" work=elements(2^2x2^2) dynamic=0 tag="{}" best={} size=4x5 state={} timed=2/7 ns={} )x"
      R"x(rules=none axes="block" table="k<_>" source="a.cu" date=2026-01-0{}T00:00:00.000Z )x"
      "code=0000000000000001 fits=0000000000000002\n",
      {tag, times.substr(0, times.find('@')), state, times, day});
}

std::string failure_of(int block_size) {
  return format(
      R"(kernel="k" failed={} axes="block" table="k<_>" source="a.cu" code=0000000000000001)",
      {block_size});
}

std::string text_of(int writer, int count = 1) {
  std::string text = header;
  for (int i = 0; i < count; ++i) text += line_of(format("{}-{}", {writer, i}));
  return text;
}

struct reading : tuning_text {
  cudaError_t status = cudaSuccess;
  std::string why;
};

reading parse(const std::string& text) {
  reading read;
  read.status = read_tuning(text, read, read.why);
  return read;
}

record_set results_of(int writer, int count = 1) { return parse(text_of(writer, count)).records; }

/// Without comments.
std::string facts_in(const std::string& text) {
  std::string facts = header;
  parse(text).records.for_each(
      [&](const auto& each) { facts += write_record(*each.facts) + '\n'; });
  return facts;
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

  cudaError_t save(const record_set& set) {
    return save_tuning(file, set, why, std::chrono::seconds{30});
  }
  std::size_t saved_count() const {
    const reading read = parse(read_file(file));
    CHECK((read.status == cudaSuccess && read.report.damaged.empty()));
    return read.report.results;
  }
};

}  // namespace

TEST_CASE("line endings, a BOM, blanks, letter case and comments read as a clean file does") {
  const std::string clean = text_of(0, 3);
  for (const std::string& text :
       {replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), "\xEF\xBB\xBF" + clean,
        replaced(clean, "\n", " \t\n\n  "), replaced(clean, "\n", " # note\n# more\n"),
        replaced(clean, " best=", "\t Best = "), replaced(clean, "settled", "Settled"),
        replaced(replaced(clean, " best=256", ""), "kernel=", "best=256 kernel="),
        clean.substr(0, clean.size() - 1)}) {
    CHECK(parse(text).report.damaged.empty());
    CHECK(facts_in(text) == clean);
  }
}

TEST_CASE("an unknown field is kept") {
  const std::string text = replaced(text_of(0), " axes=", R"( by="a b" watts=300 axes=)");
  CHECK(facts_in(text) == text);
}

TEST_CASE("cat, sort and a Git merge give what loading both files gives") {
  const std::vector<std::string> ours{line_of("settled", "96@500"),
                                      line_of("newer", "64@9,32@10"),
                                      line_of("adds", "64@9,32@10"),
                                      line_of("further", "32@9", "finalists"),
                                      replaced(line_of("edit"), "best=256", "best=64"),
                                      failure_of(32) + '\n',
                                      header};
  const std::vector<std::string> theirs{line_of("settled", "96@400", "unfinished", 2),
                                        line_of("newer", "32@8,64@9", "settled", 2),
                                        line_of("adds", "96@8,64@9", "settled", 2),
                                        line_of("further", "32@7", "unfinished", 2),
                                        line_of("edit"),
                                        failure_of(64) + '\n',
                                        header};
  const auto joined = [](const std::vector<std::string>& lines) {
    return std::accumulate(lines.begin(), lines.end(), std::string{});
  };
  tuning_text both = parse(joined(ours));
  both.records.merge(parse(joined(theirs)).records);
  const std::string expected =
      header + ours[5] + theirs[5] + theirs[2] + ours[2] + ours[4] + ours[3] + theirs[1] + ours[0];
  CHECK(write_tuning(both) == expected);

  const std::string conflict =
      "<<<<<<< HEAD\n" + joined(ours) + "=======\n" + joined(theirs) + ">>>>>>> b\n";
  CHECK((facts_in(conflict) == expected && parse(conflict).report.damaged.empty()));
  std::vector<std::string> all = ours;
  all.insert(all.end(), theirs.begin(), theirs.end());
  for (std::mt19937 random{1}; random() % 50 != 0;) {
    std::shuffle(all.begin(), all.end(), random);
    CHECK(facts_in(joined(all)) == expected);
  }
}

TEST_CASE("a line cut anywhere is reported by number, and the others load") {
  const std::string clean = text_of(0, 3);
  const std::size_t start = clean.find('\n', clean.find("kernel=")) + 1;
  const std::size_t end = clean.find('\n', start);
  for (std::size_t cut = start + 1; cut < end; ++cut) {
    const reading read = parse(clean.substr(0, cut) + clean.substr(end));
    REQUIRE(read.report.results == 2);
    REQUIRE(read.report.damaged.size() == 1);
    REQUIRE(starts_with(read.report.damaged[0], "line 3: "));
  }
  for (std::size_t cut = 1; cut < failure_of(64).size(); ++cut)
    REQUIRE(parse(header + failure_of(64).substr(0, cut)).report.damaged.size() == 1);
}

TEST_CASE("a damaged field is named") {
  for (const auto& [from, to] : {std::pair{"size=4x5", "size=4x"},
                                 {"size=4x5", "size=99999999999999999999"},
                                 {"state=settled", "state=done"},
                                 {"ns=256@1500", "ns=256@0"},
                                 {"ns=256@1500", "ns=@"},
                                 {"best=256", "best=256 best=64"},
                                 {"best=256", "bets=256"},
                                 {"timed=2/7", "timed=many"}}) {
    const reading read = parse(replaced(text_of(0), from, to));
    REQUIRE(read.report.damaged.size() == 1);
    expect_words(read.report.damaged[0],
                 {std::string{from}.substr(0, std::string{from}.find('=') + 1)});
  }
}

TEST_CASE("size limits refuse") {
  expect_words(parse(std::string(most_tuning_bytes + 1, '\n')).why, {"over the limit"});
  std::string junk = "blockfit-tuning 1\n";
  for (std::size_t line = 0; line <= most_tuning_lines; ++line) junk += "x\n";
  expect_words(parse(junk).why, {"over the limit"});
}

TEST_CASE_FIXTURE(results_folder,
                  "a save merges, and comments and damaged lines stay where they are") {
  const std::string kept =
      failure_of(128) + "\n# a false alarm\n" + failure_of(512) + " # too tight\n# why\n";
  write_file(file, "# ours\nblockfit-tuning 2  # note\n" + kept + line_of("0", "64@9") +
                       "# torn\nkernel=\n");
  REQUIRE(::chmod(file.c_str(), 0640) == 0);
  REQUIRE(::symlink(file.c_str(), (*this / "link").c_str()) == 0);
  const std::string mine = line_of("0", "128@8,64@9", "settled", 2) + line_of("1");
  const std::string both = kept + mine;
  for (int times = 0; times < 2; ++times) {
    REQUIRE(save_tuning(*this / "link", parse(header + both).records, why) == cudaSuccess);
    CHECK(read_file(file) == "# ours\nblockfit-tuning 3 # note\n" + both + "# torn\nkernel=\n");
  }
  CHECK(static_cast<int>(std::filesystem::status(file).permissions()) == 0640);
  CHECK(std::distance(std::filesystem::directory_iterator{path()}, {}) == 2);
}

TEST_CASE_FIXTURE(results_folder, "a save keeps an edit that was made since the file was loaded") {
  const auto edited = [](const char* best) { return replaced(text_of(0), "best=256", best); };
  write_file(file, edited("best=128"));
  for (const char* loaded : {"best=256", "best=64"})
    REQUIRE(save(parse(edited(loaded)).records) == cudaSuccess);
  CHECK(read_file(file) == edited("best=128"));
}

TEST_CASE_FIXTURE(results_folder,
                  "a damaged failure stays damaged, in whichever file it is saved") {
  const std::string torn = failure_of(512).substr(0, failure_of(512).size() - 1) + '\n';
  for (const std::string& text : {header + torn, "blockfit-tuning 2\n# damaged: " + torn}) {
    std::filesystem::remove(file);
    for (int times = 0; times < 2; ++times) REQUIRE(save(parse(text).records) == cudaSuccess);
    CHECK(read_file(file) == header + torn);
  }
}

TEST_CASE_FIXTURE(results_folder, "a newer or foreign file is never overwritten") {
  for (const auto& [text, words] :
       {std::pair{"blockfit-tuning 3\nblockfit-tuning 4\n", "version 4"},
        {"shopping list\n", "not a file of this kind"},
        {"\xFF\xFE"
         "b",
         "UTF-8"},
        {"# my notes, and nothing else\n", "not a file of this kind"}}) {
    write_file(file, text);
    why.clear();
    CHECK(save(results_of(0)) != cudaSuccess);
    expect_words(why, {words});
    CHECK(read_file(file) == text);
  }
  CHECK(save_tuning(path(), results_of(0), why) == cudaErrorInvalidValue);
}

TEST_CASE_FIXTURE(results_folder, "a full file refuses aloud") {
  const std::string full =
      text_of(0) + "#" + std::string(most_tuning_bytes - text_of(0).size() - 9, '-') + "\n";
  write_file(file, full);
  CHECK(save(results_of(1)) == cudaErrorInvalidValue);
  expect_words(why, {"over the limit"});
  CHECK(std::filesystem::file_size(file) == full.size());
}

TEST_CASE_FIXTURE(results_folder, "a forked child keeps no lock, even if its parent is killed") {
  int ends[2];
  REQUIRE(::pipe(ends) == 0);
  const pid_t saver = in_child([&] {
    file_lock held{file};
    if (held.acquire({}, why) != cudaSuccess) return 1;
    in_child([&] {
      char letter = 0;
      return ::close(ends[1]) + static_cast<int>(::read(ends[0], &letter, 1));
    });
    return ::raise(SIGKILL);
  });
  CHECK(exit_status(saver) == SIGKILL);
  CHECK(save_tuning(file, results_of(0), why, std::chrono::seconds{5}) == cudaSuccess);
  for (const int end : ends) ::close(end);
}

TEST_CASE_FIXTURE(results_folder,
                  "a lock file that a colleague left, and we cannot open, blocks no one") {
  ::chmod(path().c_str(), 0777);
  ::close(::open((file + ".blockfit-lock").c_str(), O_WRONLY | O_CREAT, 0));
  CHECK(exit_status(in_child([&] {
          return ::geteuid() == 0 && ::setuid(65534) != 0 ? 1 : int{save(results_of(0))};
        })) == 0);
  CHECK(saved_count() == 1);
}

TEST_CASE_FIXTURE(results_folder, "a file with hard links is refused, since a kill could tear it") {
  write_file(file, text_of(0));
  REQUIRE(::link(file.c_str(), (*this / "hard").c_str()) == 0);
  CHECK(save(results_of(1)) == cudaErrorNotPermitted);
  expect_words(why, {"hard links"});
  CHECK(read_file(file) == text_of(0));
  blockfit::save_device(file, {"can be made again"});
  expect_words(read_file(*this / "hard"), {"can be made again"});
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
      while (save(results_of(0, 50)) == cudaSuccess) continue;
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
  CHECK(save_tuning(file, results_of(0), why, std::chrono::milliseconds{20}) == cudaErrorTimeout);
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

TEST_CASE_FIXTURE(results_folder, "every kind of save changes only the contents") {
  std::function<void(const std::string&, int)> save_to = [&](const std::string& to, int mark) {
    if (save_tuning(to, results_of(mark, 20), why) != cudaSuccess) throw std::runtime_error{why};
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

  const std::string saved = read_file(file);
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
  CHECK(std::distance(std::filesystem::directory_iterator{path()}, {}) == 2);
}
