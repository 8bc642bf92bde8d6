#pragma once

#include <compare>
#include <set>
#include <string>
#include <string_view>

#include "base/home.h"
#include "gateway/net/event_loop.h"
#include "store/store.h"

namespace exeat::gateway {

// What has been taken away here while the store could not be written. It waits in a file of the
// home, so that neither the store's return nor a restart brings it back. Belongs to the control
// thread.
class Removals : Pinned {
 public:
  // The values are stored.
  enum class Kind : char {
    kGrant = 'g',
    kRule = 'r',
    kToken = 't',       // By its digest, since the name may be given out again.
    kRevocation = 'v',  // Of a sandbox, and so are the next two.
    kExit = 'x',
    kSandbox = 's',
  };

  Removals(EventLoop& loop, const Home& home, store::Store& store);

  // Reads what an earlier process has left, and settles it.
  Result<> load();
  // For after the store has failed with `cause`. Gives the error to show, which begins with `done`.
  Error owe(Kind kind, const std::string& key, std::string_view done, const Error& cause);
  // Must succeed before the store's rows are believed again. It is also tried once a second.
  Result<> settle();

 private:
  struct Removal {
    Kind kind;
    std::string key;

    auto operator<=>(const Removal&) const = default;
  };

  Result<> make(const Removal& removal);
  Result<> save() const;

  const std::string path_;
  store::Store& store_;
  std::set<Removal> owed_;
  bool is_saved_ = true;
  Timer timer_;
};

}  // namespace exeat::gateway
