#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "inspect/archive/member_stream.h"

namespace exeat::inspect::archive {

constexpr size_t kMaxCachedObjectBytes = size_t{4} << 20;
constexpr size_t kObjectCacheBytes = size_t{16} << 20;

// A git object in the form that its id is the hash of: "TYPE SIZE", a zero, and the content.
class GitObject {
 public:
  // `type` is static text. The content is to be appended.
  GitObject(std::string_view type, size_t size);

  void append(std::string_view bytes) { form_ += bytes; }
  std::string_view type() const { return type_; }
  std::string_view form() const { return form_; }
  std::string_view content() const { return form().substr(content_at_); }
  // For one that is complete.
  bool holds_archive() const;
  size_t footprint() const { return form_.capacity(); }

 private:
  std::string_view type_;
  std::string form_;
  size_t content_at_;
  mutable std::optional<bool> holds_archive_;
};

// The objects of a pack that were used last, for deltas to build on.
class ObjectCache {
 public:
  // `offset` is where it starts in the pack, after all that were added before.
  void add(size_t offset, GitObject object);
  // Null if it is not here. Valid until the next add().
  const GitObject* at(size_t offset);
  // The size of `id` tells SHA-1 from SHA-256. Objects are hashed only once this asks, and
  // `members` pays for that.
  const GitObject* with_id(std::string_view id, MemberStream& members);

  size_t footprint() const { return footprint_; }

 private:
  struct Entry {
    size_t offset;
    GitObject object;
    std::string id;
  };

  void drop_oldest();

  std::list<Entry> by_use_;  // Oldest first.
  std::map<size_t, std::list<Entry>::iterator> by_offset_;
  std::map<std::string, size_t, std::less<>> offsets_by_id_;
  size_t hashed_until_ = 0;
  size_t footprint_ = 0;
};

}  // namespace exeat::inspect::archive
