#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// A compressed segment is in Zstandard's seekable format: a frame for each block of lines, and then
// a table of the frames, which other readers skip.
namespace exeat::audit {

// Makes such a file, a block at a time.
class Packer {
 public:
  Packer();

  // Valid until the next call.
  Result<std::string_view> frame_of(std::string_view block);
  // What follows the last frame.
  std::string table() const;

 private:
  struct Context;

  std::shared_ptr<Context> context_;
  std::string frame_;
  std::string entries_;
};

// Reads from anywhere in one. What `zstd` itself has made, with no table, is unpacked into memory.
class Unpacker {
 public:
  // The descriptor must outlive it. An error says what is wrong with "the file".
  static Result<Unpacker> open(int file);

  uint64_t size() const { return frames_.back().plain; }
  // From `offset`, which is below size(), to the end of its frame. Valid until the next call.
  Result<std::string_view> bytes_from(uint64_t offset);

 private:
  struct Context;
  struct Start {
    uint64_t packed = 0;
    uint64_t plain = 0;
  };

  Result<bool> read_table(uint64_t file_size);
  Result<> unpack_whole();
  Result<> unpack_frame(size_t number);

  int file_ = -1;
  std::shared_ptr<Context> context_;
  // One more than there are frames.
  std::vector<Start> frames_{Start()};
  // The frame that `plain_` holds.
  size_t current_ = SIZE_MAX;
  std::string packed_;
  std::string plain_;
};

// As pread(2), but `into` is short only at the end of the file. False with errno set on a failure.
bool read_range(int file, uint64_t offset, size_t count, std::string& into);

}  // namespace exeat::audit
