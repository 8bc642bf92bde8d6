#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "audit/packing.h"
#include "base/file.h"
#include "base/result.h"

namespace exeat::audit {

// The bytes of a segment, whether or not it is compressed. For one thread.
class SegmentFile {
 public:
  // If it has been compressed since it was listed, opens that.
  static Result<SegmentFile> open(const std::string& path);

  Result<uint64_t> size() const;
  // `into` is short only at the end.
  Result<> read_at(uint64_t offset, size_t count, std::string& into) const;

  // Gives every byte, in runs of whole lines of about 32 KiB. These are both what is compressed as
  // one and what the index points to, so a search unpacks no more than it reads.
  using BlockVisitor = std::function<Result<>(std::string_view block)>;
  Result<> for_each_block(const BlockVisitor& visit) const;

  // False once the path names another file, or none, unless it was compressed.
  bool in_place() const;
  const std::string& path() const { return path_; }
  bool is_packed() const;
  int fd() const { return file_.get(); }

 private:
  Error cannot_read() const;
  // The file is looked at only when it is read, so that damage shows as a fault of its content.
  Result<Unpacker*> unpacker() const;
  template <typename T>
  Result<T> naming_file(Result<T> result) const;

  std::string path_;
  UniqueFd file_;
  mutable std::optional<Unpacker> unpacker_;
};

}  // namespace exeat::audit
