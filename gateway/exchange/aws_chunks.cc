#include "gateway/exchange/aws_chunks.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/ascii.h"

namespace exeat::gateway {
namespace {

// For a chunk's first line, and for all trailers together.
constexpr size_t kMaxTextBytes = 1024;
// S3 refuses one under 8 KiB, unless it is the last.
constexpr uint64_t kChunkBytes = uint64_t{64} << 10U;

}  // namespace

Result<std::string_view> AwsChunkReader::next(std::string_view& input) {
  if (state_ == State::kData) {
    const std::string_view data = input.substr(0, left_in_chunk_);
    input.remove_prefix(data.size());
    left_in_chunk_ -= data.size();
    if (left_in_chunk_ == 0) state_ = State::kAfterData;
    return data;
  }
  const bool is_whole = input.find('\n') != std::string_view::npos;
  const std::string_view more = take_until(input, '\n');
  if (trailer_bytes_ + line_.size() + more.size() > kMaxTextBytes) {
    return fail("its aws-chunked body has a line, or trailers, over the limit of 1 KiB");
  }
  line_ += more;
  if (is_whole) {
    if (state_ == State::kTrailers) trailer_bytes_ += line_.size() + 1;
    EXEAT_TRY(take_line(trim(std::exchange(line_, {}))));
  }
  return std::string_view();
}

Result<> AwsChunkReader::take_line(std::string_view line) {
  if (state_ == State::kAfterData) {
    state_ = State::kSize;
    return line.empty() ? Result<>() : fail("an aws-chunked chunk is longer than it says");
  }
  if (state_ == State::kTrailers) {
    const std::string name = to_lower(take_until(line, ':'));
    if (name.empty() || name == "x-amz-trailer-signature") return {};
    if (!name.starts_with("x-amz-checksum-") || !is_token(name) || !is_field_value(trim(line))) {
      return fail("an aws-chunked trailer is not a checksum");
    }
    trailers_.add(name, trim(line));
    return {};
  }
  const std::string_view digits = take_until(line, ';');
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), left_in_chunk_, 16);
  if (error != std::errc() || end != digits.end()) return fail("an aws-chunked chunk has no size");
  if (left_in_chunk_ > left_ || (left_in_chunk_ == 0 && left_ > 0)) {
    return fail("its chunks do not add up to x-amz-decoded-content-length");
  }
  left_ -= left_in_chunk_;
  state_ = left_in_chunk_ == 0 ? State::kTrailers : State::kData;
  return {};
}

Result<Fields> AwsChunkReader::end() {
  if (state_ != State::kTrailers) return fail("its aws-chunked body ends before its last chunk");
  EXEAT_TRY(take_line(trim(line_)));
  return std::move(trailers_);
}

void AwsChunkWriter::write(std::string_view data, inspect::ByteSink& sink) {
  while (!data.empty() && left_ > 0) {
    if (left_in_chunk_ == 0) {
      left_in_chunk_ = std::min(left_, kChunkBytes);
      sink.write(fmt::format("{:x}\r\n", left_in_chunk_));
    }
    const std::string_view part = data.substr(0, left_in_chunk_);
    data.remove_prefix(part.size());
    sink.write(part);
    left_ -= part.size();
    left_in_chunk_ -= part.size();
    if (left_in_chunk_ == 0) sink.write("\r\n");
  }
}

void AwsChunkWriter::end(const Fields& trailers, inspect::ByteSink& sink) {
  std::string text = "0\r\n";
  for (const Field field : trailers) text += fmt::format("{}:{}\r\n", field.name, field.value);
  sink.write(text + "\r\n");
}

}  // namespace exeat::gateway
