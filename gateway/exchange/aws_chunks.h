#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/http_message.h"
#include "base/result.h"
#include "inspect/byte_sink.h"

namespace exeat::gateway {

// Reads a body in the aws-chunked coding, whose length is known. It leaves out the signatures of
// the chunks, which a placeholder made. Errors quote nothing.
class AwsChunkReader {
 public:
  explicit AwsChunkReader(uint64_t length) : left_(length) {}

  // Drops from `input` what it uses, and gives the data among that. Call it until `input` is empty.
  Result<std::string_view> next(std::string_view& input);
  // At the end of the body: its trailers.
  Result<Fields> end();

 private:
  enum class State : uint8_t { kSize, kData, kAfterData, kTrailers };

  Result<> take_line(std::string_view line);

  State state_ = State::kSize;
  uint64_t left_;
  uint64_t left_in_chunk_ = 0;
  std::string line_;
  size_t trailer_bytes_ = 0;
  Fields trailers_;
};

// Writes that coding without signatures, in chunks that S3 takes however the data is cut.
class AwsChunkWriter {
 public:
  explicit AwsChunkWriter(uint64_t length) : left_(length) {}

  void write(std::string_view data, inspect::ByteSink& sink);
  static void end(const Fields& trailers, inspect::ByteSink& sink);

 private:
  uint64_t left_;
  uint64_t left_in_chunk_ = 0;
};

}  // namespace exeat::gateway
