#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/file.h"
#include "base/result.h"
#include "base/url.h"
#include "gateway/http/message_reader.h"

namespace exeat::cli {

// Waits for a browser to come back from a sign-in: on a loopback port, or as an address that is
// pasted on standard input.
class RedirectCatcher {
 public:
  // Says whether this query is the one that is awaited.
  using Take = std::function<bool(std::string_view query)>;

  // On a port of the system's choosing. Returns the URL.
  Result<std::string> listen_anywhere();
  // Instead, for a URL that the config names. If that is not on this machine, only pasting is left.
  Result<> listen_for(const Url& url);

  // Returns after at most `time`.
  void serve(Duration time, const Take& take);

 private:
  struct Visitor {
    UniqueFd socket;
    gateway::MessageReader reader{gateway::Http1Parser::Kind::kRequests, 0};
  };

  static bool is_done_with(Visitor& visitor, const Take& take);
  void read_pasted(const Take& take);

  UniqueFd listener_;
  // Browsers open connections that they never use.
  std::list<Visitor> visitors_;
  std::string pasted_;
  bool has_input_ = true;
};

}  // namespace exeat::cli
