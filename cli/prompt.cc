#include "cli/prompt.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/ascii.h"
#include "base/file.h"
#include "base/home.h"
#include "base/pinned.h"
#include "vault/vault.h"

namespace exeat::cli {
namespace {

// A terminal cuts a longer line short, in silence.
constexpr size_t kMaxTypedBytes = 4095;

// Hides typing. Signals that would end the process wait until the terminal is as it was.
class HiddenTyping : Pinned {
 public:
  explicit HiddenTyping(int terminal) : terminal_(terminal) {
    sigset_t ending;
    sigemptyset(&ending);
    for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) sigaddset(&ending, signal);
    pthread_sigmask(SIG_BLOCK, &ending, &old_mask_);
    signals_ = UniqueFd(signalfd(-1, &ending, SFD_CLOEXEC));
    tcgetattr(terminal, &old_settings_);
    termios hidden = old_settings_;
    hidden.c_lflag = (hidden.c_lflag & ~static_cast<tcflag_t>(ECHO)) | ECHONL;
    tcsetattr(terminal, TCSADRAIN, &hidden);
  }

  ~HiddenTyping() {
    tcsetattr(terminal_, TCSAFLUSH, &old_settings_);  // The rest of a paste must not reach a shell.
    pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
  }

  bool has_line(int timeout_ms) const {
    std::array<pollfd, 2> sources{{{terminal_, POLLIN}, {signals_.get(), POLLIN}}};
    return poll(sources.data(), sources.size(), timeout_ms) > 0 && sources[1].revents == 0;
  }

 private:
  int terminal_;
  UniqueFd signals_;
  sigset_t old_mask_{};
  termios old_settings_{};
};

Result<Secret> ask_unseen(int terminal, int screen, std::string_view question) {
  const HiddenTyping typing(terminal);
  EXEAT_TRY(write_all(screen, question, "the terminal"));
  Secret line = Secret::zeroed(kMaxTypedBytes + 1);
  const ssize_t count =
      typing.has_line(-1) ? read(terminal, line.reveal_for_writing().data(), line.size()) : -1;
  if (count < 0) return fail("nothing was entered");
  if (static_cast<size_t>(count) > kMaxTypedBytes || typing.has_line(0)) {
    return fail("a prompt takes one line of under {} bytes; pipe the value in instead",
                kMaxTypedBytes);
  }
  line.truncate(count);
  return Secret(without_line_end(line.reveal()));
}

Result<Secret> ask_for(const Passphrase& passphrase, std::string_view question) {
  if (auto given = environment_variable(passphrase.variable)) {
    return Secret::take(std::move(*given));
  }
  const UniqueFd terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal) {
    return fail("the {} needs its passphrase, and there is no terminal to ask on; set {}",
                passphrase.of, passphrase.variable);
  }
  return ask_unseen(terminal.get(), terminal.get(), question);
}

}  // namespace

Result<Secret> read_secret_value(std::string_view name) {
  if (isatty(STDIN_FILENO) != 0) {
    return ask_unseen(STDIN_FILENO, STDERR_FILENO, fmt::format("Value of {} (hidden): ", name));
  }
  const Secret piped =
      Secret::take(EXEAT_TRY(read_all(STDIN_FILENO, "the secret", vault::kMaxSecretBytes + 2)));
  return Secret(without_line_end(without_bom(piped.reveal())));
}

Result<Secret> Passphrase::read() const {
  return ask_for(*this, fmt::format("Passphrase of the {}: ", of));
}

Result<Secret> Passphrase::choose() const {
  Secret first = EXEAT_TRY(ask_for(*this, fmt::format("New passphrase for the {}: ", of)));
  const Secret second = EXEAT_TRY(ask_for(*this, "The same again: "));
  if (first.reveal() != second.reveal()) return fail("the two passphrases differ; try again");
  return first;
}

}  // namespace exeat::cli
