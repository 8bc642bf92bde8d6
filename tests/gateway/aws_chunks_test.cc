#include "gateway/exchange/aws_chunks.h"

#include <doctest/doctest.h>

namespace exeat::gateway {
namespace {

// The data and the trailers, or the error.
std::string read_chunks(std::string_view body, uint64_t length, size_t step) {
  AwsChunkReader reader(length);
  std::string read;
  for (size_t at = 0; at < body.size(); at += step) {
    for (std::string_view input = body.substr(at, step); !input.empty();) {
      const Result<std::string_view> data = reader.next(input);
      if (!data) return data.error().message;
      read += *data;
    }
  }
  const Result<Fields> trailers = reader.end();
  return trailers ? read + '|' + std::string(trailers->lines()) : trailers.error().message;
}

void check_reads(std::string_view body, uint64_t length, std::string_view part) {
  for (size_t step = 1; step <= body.size(); ++step) {
    const std::string read = read_chunks(body, length, step);
    INFO(read);
    CHECK(read.find(part) != std::string::npos);
  }
}

TEST_CASE("aws-chunked is read alike at every fragment size") {
  check_reads("3;chunk-signature=00\r\nabc\r\nA\r\n01234\r\n789\r\n0;chunk-signature=00\r\n\r\n",
              13, "abc01234\r\n789|");
  check_reads("1\r\na\r\n0\r\nx-amz-checksum-crc32:AAAA\n\r\nx-amz-trailer-signature:00\r\n\r\n", 1,
              "a|x-amz-checksum-crc32: AAAA\r\n");
  check_reads("0\r\n\r\n", 0, "|");
}

TEST_CASE("chunks that are not as declared are refused") {
  check_reads("3\r\nabcd\r\n0\r\n\r\n", 3, "longer than it says");
  check_reads("3\r\nabc\r\n0\r\n\r\n", 4, "do not add up");
  check_reads("3\r\nabc\r\n0\r\n\r\n", 2, "do not add up");
  check_reads("3\r\nabc\r\n", 3, "ends before");
  check_reads("-1\r\n", 3, "no size");
  check_reads("10000000000000000\r\n", 3, "no size");
  check_reads("0\r\n\r\n3\r\nabc\r\n", 0, "not a checksum");
  check_reads("0\r\n" + std::string(1100, '\n'), 0, "over the limit");
}

TEST_CASE("chunks are written whole, however the data comes") {
  struct Sink final : inspect::ByteSink {
    void write(std::string_view bytes) override { written += bytes; }
    std::string written;
  } sink;
  const std::string piece(1000, 'x');
  AwsChunkWriter writer(66000);
  for (int i = 0; i < 66; ++i) writer.write(piece, sink);
  AwsChunkWriter::end({}, sink);
  CHECK(sink.written == "10000\r\n" + std::string(65536, 'x') + "\r\n1d0\r\n" +
                            std::string(464, 'x') + "\r\n0\r\n\r\n");
}

}  // namespace
}  // namespace exeat::gateway
