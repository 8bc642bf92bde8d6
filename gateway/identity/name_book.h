#pragma once

#include <array>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/host.h"
#include "base/pinned.h"

namespace exeat::gateway {

// The address in 198.18.0.0/15 that a name gets unless another has it: a hash of the name.
IpAddress made_up_address(std::string_view name);

// The names that one sandbox has asked for, by their made-up addresses, so that a connection which
// names no host can be traced to one. Any thread may call.
class NameBook : Pinned {
 public:
  // Of passing names, and again of lasting ones. Past it, the one used longest ago is forgotten.
  static constexpr size_t kMaxNames = 1024;

  IpAddress enter(const Host& name);
  // From now on the name, if it is here, is saved, and no passing name pushes it out. Returns true
  // once for each save(): there is something new to save.
  bool make_lasting(const Host& name);
  std::optional<Host> name_at(const IpAddress& address);

  // In the form of store::SandboxRow::names.
  std::string save();
  void restore(std::string_view saved);

 private:
  enum class Kind : uint8_t { kPassing, kLasting };
  struct Entry {
    Host name;
    IpAddress address;
    Kind kind;
  };
  using Entries = std::list<Entry>;

  struct Pages {
    Entries& entries_of(Kind kind) { return entries.at(static_cast<size_t>(kind)); }
    const Entry& touch(Entries::iterator entry);
    void add(Entry entry);
    void remove(Entries::iterator entry);

    std::array<Entries, 2> entries;  // The one used last is last.
    std::map<std::string_view, Entries::iterator> by_name;
    std::map<IpAddress, Entries::iterator> by_address;
    bool unsaved = false;
  };

  Pages& pages();

  std::mutex mutex_;
  // Null until there is a name, which most sandboxes behind a proxy never have.
  std::unique_ptr<Pages> pages_;
};

}  // namespace exeat::gateway
