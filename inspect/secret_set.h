#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/secret.h"
#include "inspect/match.h"

namespace exeat::inspect {

// Shorter values would match ordinary text.
constexpr size_t kMinSecretBytes = 12;
// The most text that one match can take up, escapes included.
constexpr size_t kMaxSecretSpan = 4096;

struct Imprint;

struct NamedSecret {
  std::string_view name;
  // Null if there is only an imprint.
  const Secret* value;
  // A value that nothing has a reason to send. Whoever does is revoked.
  bool is_canary = false;
  const Imprint* imprint = nullptr;
};

// Finds the secrets that one sandbox could use, raw or encoded. Cheap to build, then immutable.
class SecretSet {
 public:
  SecretSet();
  // Keeps copies, and wipes them when it goes. Of two with one value, the first is found.
  explicit SecretSet(std::span<const NamedSecret> secrets);

  // `lower_cased` also finds a secret that has lost its capitals, as in a host name.
  void find(const Window& window, bool lower_cased, Found& found) const;
  // How far a window must look back. Zero if there is nothing to find.
  size_t reach() const;
  // Whether any secret holds a space, a quote or the like.
  bool has_unusual_bytes() const;

 private:
  struct Contents;

  std::shared_ptr<const Contents> contents_;
};

}  // namespace exeat::inspect
