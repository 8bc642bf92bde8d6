#include "inspect/archive/object_cache.h"

#include <utility>

#include "base/digest.h"
#include "inspect/archive/signature.h"

namespace exeat::inspect::archive {
namespace {

// The nodes that hold and index an object.
constexpr size_t kEntryBytes = 384;
// Bytes that are hashed in the time it takes to decode and scan one.
constexpr size_t kHashSpeed = 2;

std::string id_of(const GitObject& object, size_t size) {
  if (size == sizeof(Sha256::bytes)) return std::string(sha256(object.form()).view());
  return sha1(object.form());
}

}  // namespace

GitObject::GitObject(std::string_view type, size_t size)
    : type_(type),
      form_(std::string(type) + ' ' + std::to_string(size) + '\0'),
      content_at_(form_.size()) {
  form_.reserve(content_at_ + size);
}

bool GitObject::holds_archive() const {
  if (!holds_archive_) holds_archive_ = may_hold_archive(content());
  return *holds_archive_;
}

void ObjectCache::add(size_t offset, GitObject object) {
  footprint_ += object.footprint() + kEntryBytes;
  by_offset_.emplace_hint(by_offset_.end(), offset,
                          by_use_.insert(by_use_.end(), {offset, std::move(object)}));
  while (footprint_ > kObjectCacheBytes) drop_oldest();
}

const GitObject* ObjectCache::at(size_t offset) {
  const auto found = by_offset_.find(offset);
  if (found == by_offset_.end()) return nullptr;
  by_use_.splice(by_use_.end(), by_use_, found->second);
  return &found->second->object;
}

const GitObject* ObjectCache::with_id(std::string_view id, MemberStream& members) {
  for (auto next = by_offset_.lower_bound(hashed_until_); next != by_offset_.end(); ++next) {
    Entry& entry = *next->second;
    members.charge(entry.object.form().size() / kHashSpeed);
    entry.id = id_of(entry.object, id.size());
    offsets_by_id_[entry.id] = entry.offset;
    hashed_until_ = entry.offset + 1;
  }
  const auto found = offsets_by_id_.find(id);
  return found == offsets_by_id_.end() ? nullptr : at(found->second);
}

void ObjectCache::drop_oldest() {
  const Entry& oldest = by_use_.front();
  footprint_ -= oldest.object.footprint() + kEntryBytes;
  by_offset_.erase(oldest.offset);
  offsets_by_id_.erase(oldest.id);
  by_use_.pop_front();
}

}  // namespace exeat::inspect::archive
