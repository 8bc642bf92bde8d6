#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/pinned.h"
#include "base/result.h"
#include "inspect/checks.h"
#include "inspect/form.h"

// The built-in detectors, as data. config/ reads them; docs/detectors.md describes each field.
namespace exeat::inspect {

class ProseFinder;
class ShapeFinder;

// What finds candidates. The same code confirms them, so both give the same results.
enum class Engine : uint8_t {
  kFastest,  // Vectorscan wherever it can be used.
  kRe2,
};

enum class Group : uint8_t { kTokens, kKeys, kPasswords, kPersonal, kInjection };

constexpr auto kGroupNames =
    std::to_array<std::string_view>({"tokens", "keys", "passwords", "personal", "injection"});

constexpr std::string_view name_of(Group group) { return kGroupNames[static_cast<size_t>(group)]; }
// Their shapes start with a prefix. Those of the other groups stand anywhere in prose.
constexpr bool holds_credentials(Group group) { return group < Group::kPersonal; }

// One way in which a detector's data is written.
struct Shape {
  // A credential is one of these literals and then `form`, or else `pattern` and `rest`.
  std::vector<std::string> prefixes;
  bool any_case = false;
  Form form;
  // RE2 over bytes: the least that shows a credential, or all of a match in prose.
  std::string pattern;
  // RE2 over bytes, for what more of a credential there may be.
  std::string rest;

  // For prose. Every match holds one of these Vectorscan expressions, within `longest` bytes.
  std::vector<std::string> anchors;
  size_t longest = 0;
  // A match counts once it is one of so many different ones nearby.
  size_t distinct = 1;

  // What may not touch a match. These and the next two may be null.
  const Alphabet* before = nullptr;
  const Alphabet* after = nullptr;
  // Must pass, unless the checksum does.
  Check check = nullptr;
  // Need not pass. If it does, neither a neighbour nor the look of an example excuses the token.
  Check checksum = nullptr;
  // How well-known public values start.
  std::vector<std::string> exceptions;

  // The name of `checksum` or else of `check`, and templates for values that must be found.
  std::string check_name;
  std::vector<std::string> samples;
};

struct CatalogueEntry {
  // One RE2 expression over Latin-1 for all its shapes, without their checks and exemptions.
  std::string expression() const;

  std::string name;
  std::string about;
  Group group = Group::kTokens;
  // As Detector::issuers.
  std::string issuers;
  std::vector<Shape> shapes;
};

// Says why the finders could not use `shape`. It compiles nothing.
Result<> check_shape(const Shape& shape, Group group);

// Any thread may use it. Each finder is compiled when it is first asked for, so a command that
// scans nothing pays for none.
class Catalogue : Pinned {
 public:
  // Each shape has passed check_shape().
  explicit Catalogue(std::vector<CatalogueEntry> entries, Engine engine = Engine::kFastest);
  ~Catalogue();

  std::span<const CatalogueEntry> entries() const { return entries_; }
  Engine engine() const { return engine_; }

  const ShapeFinder& credentials() const;
  const ProseFinder& personal_data() const;
  const ProseFinder& injection_signs() const;

 private:
  template <typename Finder>
  struct Lazy {
    std::once_flag once;
    std::unique_ptr<const Finder> finder;
  };

  template <typename Finder, typename... Args>
  const Finder& get(Lazy<Finder>& lazy, Args... args) const;

  std::vector<CatalogueEntry> entries_;
  Engine engine_;
  mutable Lazy<ShapeFinder> credentials_;
  mutable Lazy<ProseFinder> personal_data_;
  mutable Lazy<ProseFinder> injection_signs_;
};

}  // namespace exeat::inspect
