#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "audit/text_buffer.h"

namespace exeat::audit {

// Adds members to the record that Batch::add() began. Keys are literals that need no escaping.
// Valid until the batch is next added to, appended or cleared.
class Record {
 public:
  Record& text(std::string_view key, std::string_view value);
  // Writes null for an empty value.
  Record& text_or_null(std::string_view key, std::string_view value);
  Record& number(std::string_view key, int64_t value);
  Record& flag(std::string_view key, bool value);
  Record& texts(std::string_view key, std::span<const std::string> values);
  // `value` is JSON that the caller built, on one line.
  Record& json(std::string_view key, std::string_view value);

 private:
  friend class Batch;
  explicit Record(TextBuffer& out) : out_(&out) {}

  void add_key(std::string_view key);

  TextBuffer* out_;
};

// Records that wait for their place in the chain. Belongs to one thread.
class Batch {
 public:
  // `type` is a literal of lower-case letters and underscores.
  Record add(std::string_view type);
  // Adds copies of all the records of `other`.
  void add_all(const Batch& other);

  bool empty() const { return starts_.empty(); }
  size_t bytes() const { return text_.size(); }
  // Keeps its memory for the next turn.
  void clear();

  struct Entry {
    std::string_view type;
    // Each with a comma before it.
    std::string_view members;
  };

  size_t size() const { return starts_.size(); }
  // One that another batch has given.
  void add_entry(const Entry& entry);
  // Valid until the batch next changes.
  Entry operator[](size_t index) const;

 private:
  struct Start {
    size_t type;
    size_t members;
  };

  TextBuffer text_;
  std::vector<Start> starts_;
};

// The same JSON as one line of ASCII, as in a record.
std::string as_ascii(std::string_view json);

}  // namespace exeat::audit
