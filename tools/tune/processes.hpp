#pragma once

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "request.hpp"

// Runs the user's commands so that none of their processes outlives blockfit-tune. This needs
// Linux, where a process can adopt its orphaned descendants (PR_SET_CHILD_SUBREAPER).
namespace tune {

inline double now_seconds() {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

/// Thrown once a signal has asked the command to end.
struct interruption {};

constexpr int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
inline volatile std::sig_atomic_t ending_signal = 0;

inline std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  for (const auto& each : std::filesystem::directory_iterator{"/proc"}) {
    int process = 0;
    std::string status;
    if (!detail::read_number(each.path().filename().string(), process)) continue;
    std::getline(std::ifstream{each.path() / "stat"}, status, '\0');
    // "12 (any name) S 11 ...", where 11 is the parent.
    const std::size_t name_end = status.rfind(')');
    if (name_end != std::string::npos &&
        std::strtol(status.c_str() + name_end + 3, nullptr, 10) == ::getpid())
      children.push_back(process);
  }
  return children;
}

/// Ends every descendant. Each gets a moment to clean up, so make can delete a half-written file.
inline void end_descendants() {
  const double deadline = now_seconds() + 2;
  std::map<pid_t, int> sent;
  for (pid_t ended = 0; (ended = ::waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended != 0) continue;
    const int signal = now_seconds() < deadline ? SIGTERM : SIGKILL;
    for (const pid_t child : own_children()) {
      if (std::exchange(sent[child], signal) != signal && ::kill(-child, signal) != 0)
        ::kill(child, signal);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
}

/// Runs `work` in a child process, and returns its exit status. The child can still clean up when
/// this process, or its whole process group, gets SIGKILL.
template <class Work>
int supervise(Work work) {
  for (const int signal : ending_signals) {
    // A signal that is already ignored, as under nohup, stays ignored.
    if (std::signal(signal, [](int caught) { ending_signal = caught; }) == SIG_IGN &&
        signal != SIGTERM)
      std::signal(signal, SIG_IGN);
  }
  std::signal(SIGCHLD, SIG_DFL);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t parent = ::getpid();
  const pid_t worker = ::fork();
  if (worker < 0) throw refusal{"cannot start a process: {}.", {std::strerror(errno)}};
  if (worker == 0) {
    ::setsid();
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    std::signal(SIGPIPE, [](int caught) { ending_signal = caught; });
    if (::getppid() != parent) ending_signal = SIGTERM;
    const int status = command::run(command_name, work);
    end_descendants();
    std::_Exit(status);
  }
  int status = 0;
  while (::waitpid(worker, &status, WNOHANG) == 0) {
    if (ending_signal != 0) ::kill(worker, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  end_descendants();
  if (ending_signal != 0) {
    // Dying of the signal also ends a shell loop that runs this command.
    std::signal(ending_signal, SIG_DFL);
    std::raise(ending_signal);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct job {
  text_list words;
  std::map<std::string, std::string> variables;
  std::string input;  ///< a file
  std::string output;
  std::string errors;  ///< may be the same file
  double most_seconds = HUGE_VAL;
};

inline text_list in_shell(const std::string& command) { return {"/bin/sh", "-c", command}; }

[[noreturn]] inline void become(const job& wanted) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_cores{0, 0};  // many candidates may crash
  ::setrlimit(RLIMIT_CORE, &no_cores);
  constexpr int writing = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC;
  ::dup2(::open(wanted.input.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(::open(wanted.output.c_str(), writing, 0666), STDOUT_FILENO);
  ::dup2(::open(wanted.errors.c_str(), writing, 0666), STDERR_FILENO);
  for (const auto& [name, value] : wanted.variables) ::setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  for (const std::string& word : wanted.words) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  ::execvp(words.front(), words.data());
  std::fprintf(stderr, "cannot run %s: %s\n", words.front(), std::strerror(errno));
  std::_Exit(127);
}

/// Runs the job. Returns "" on success, and otherwise the failure, such as "exited with 1".
inline std::string perform(const job& wanted) {
  if (ending_signal != 0) throw interruption{};
  const double deadline = now_seconds() + wanted.most_seconds;
  const pid_t child = ::fork();
  if (child < 0) throw refusal{"cannot start a process: {}.", {std::strerror(errno)}};
  if (child == 0) become(wanted);
  int status = 0;
  bool has_ended = false;
  while (!(has_ended = ::waitpid(child, &status, WNOHANG) != 0) && ending_signal == 0 &&
         now_seconds() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  if (has_ended && status == 0) return {};
  end_descendants();
  if (ending_signal != 0) throw interruption{};
  if (!has_ended) return format("hung for {} s", {detail::decimal(wanted.most_seconds, 1)});
  return WIFEXITED(status) ? format("exited with {}", {WEXITSTATUS(status)})
                           : format("was killed by signal {} ({})",
                                    {WTERMSIG(status), ::strsignal(WTERMSIG(status))});
}

}  // namespace tune
