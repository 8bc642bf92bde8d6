#include "gateway/exchange/resigning.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/digest.h"
#include "vault/broker/recipe.h"
#include "vault/broker/sigv4.h"

namespace exeat::gateway {
namespace {

constexpr std::string_view kPayloadHeader = "x-amz-content-sha256";
constexpr std::string_view kLengthHeader = "x-amz-decoded-content-length";
constexpr std::string_view kUnsigned = "UNSIGNED-PAYLOAD";
constexpr std::string_view kUnsignedChunks = "STREAMING-UNSIGNED-PAYLOAD-TRAILER";
constexpr std::string_view kSignedChunks = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD";
constexpr std::string_view kSignedChunksAndTrailers = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER";
constexpr std::string_view kCoding = "aws-chunked";

// Above the largest request of Lambda and of Bedrock.
constexpr uint64_t kMaxHashedBody = uint64_t{100} << 20U;

Denial too_large() {
  return {.reason = Reason::kBadRequest,
          .message =
              "cannot be signed: its body is over the limit of 100 MiB. Send its hash in "
              "x-amz-content-sha256.",
          .special_status = 413};
}

void remove_coding(Fields& fields) {
  const std::string listed = fields.joined("content-encoding");
  std::string others;
  for (std::string_view rest = listed; !rest.empty();) {
    const std::string_view coding = trim(take_until(rest, ','));
    if (!equals_ignoring_case(coding, kCoding)) others.append(others.empty() ? "" : ",") += coding;
  }
  fields.remove("content-encoding");
  if (!others.empty()) fields.add("Content-Encoding", others);
}

}  // namespace

Result<std::unique_ptr<Resigning>, Denial> Resigning::prepare(const policy::Slot& slot,
                                                              RequestHead& head, bool may_redact) {
  auto resigning = std::make_unique<Resigning>();
  EXEAT_TRY(resigning->take_scope(slot));
  EXEAT_TRY(resigning->take_payload(head, may_redact));
  return resigning;
}

Resigning::Verdict Resigning::take_scope(const policy::Slot& slot) {
  const policy::Credential& credential = slot.credential();
  const std::vector<std::string>& services = credential.services;
  terms_.region = slot.aws_scope()->region;
  terms_.service = slot.aws_scope()->service;
  if (terms_.region.empty()) {
    terms_.region = std::get<vault::Aws>(credential.recipe->provider).region;
  }
  if (terms_.service.empty() && services.size() == 1) terms_.service = services.front();
  if (terms_.region.empty() || terms_.service.empty()) {
    return Denial{Reason::kBadRequest,
                  "names no AWS region and service. Sign it by Signature Version 4, with the "
                  "placeholder from $AWS_ACCESS_KEY_ID."};
  }
  if (services.empty() || std::ranges::count(services, terms_.service) > 0) return {};
  return Denial{Reason::kNoRule,
                fmt::format("is signed for a service that the credential {} does not list under "
                            "`services`. Retrying will not help.",
                            credential.name)};
}

// A hash that the client declares is the origin's to check, so such a body can stream.
Resigning::Verdict Resigning::take_payload(RequestHead& head, bool may_redact) {
  const bool is_s3 = vault::is_like_s3(terms_.service);
  const std::string& payload = terms_.payload = head.fields.joined(kPayloadHeader);
  if (payload == kSignedChunks) return take_chunks(head, false);
  if (payload == kUnsignedChunks || payload == kSignedChunksAndTrailers) {
    return take_chunks(head, true);
  }
  if (payload.starts_with("STREAMING-")) {
    return Denial{Reason::kBadRequest,
                  "cannot be signed: the gateway signs no event stream, and no chunks by SigV4A."};
  }
  if (is_s3 && payload.empty()) {
    terms_.payload = kUnsigned;
    head.fields.set(kPayloadHeader, kUnsigned);
  }
  // On S3 a body that is redacted fails its checksum, which is better than a changed object.
  if (!is_s3 && may_redact && payload != kUnsigned) terms_.payload.clear();
  if (needs_whole_body() && head.body.length > kMaxHashedBody) return too_large();
  return {};
}

Resigning::Verdict Resigning::take_chunks(RequestHead& head, bool has_trailers) {
  const std::optional<uint64_t> length = parse_decimal(head.fields.joined(kLengthHeader));
  if (!length || !head.body.follows) {
    return malformed_request("aws-chunked needs a body, and x-amz-decoded-content-length");
  }
  reader_.emplace(*length);
  head.body.length = length;
  remove_coding(head.fields);
  if (has_trailers) {
    writer_.emplace(*length);
  } else {
    head.fields.remove(kLengthHeader);
  }
  terms_.payload = has_trailers ? kUnsignedChunks : kUnsigned;
  head.fields.set(kPayloadHeader, terms_.payload);
  return {};
}

Result<std::string_view, Denial> Resigning::unwrap(std::string_view& input) {
  if (!reader_) {
    if (needs_whole_body()) held_bytes_ += input.size();
    if (held_bytes_ > kMaxHashedBody) return too_large();
    return std::exchange(input, {});
  }
  const Result<std::string_view> data = reader_->next(input);
  if (!data) return malformed_request(data.error().message);
  return *data;
}

Result<Fields, Denial> Resigning::end_input() {
  if (!reader_) return Fields();
  Result<Fields> trailers = reader_->end();
  if (!trailers) return malformed_request(trailers.error().message);
  return std::move(*trailers);
}

void Resigning::write(std::string_view bytes) {
  if (writer_) return writer_->write(bytes, *sink_);
  sink_->write(bytes);
}

void Resigning::end_output(const Fields& checksums) {
  if (writer_) AwsChunkWriter::end(checksums, *sink_);
}

void Resigning::settle(RequestHead& head, std::string_view body) {
  if (needs_whole_body()) {
    terms_.payload = sha256(body).hex();
    if (head.fields.find(kPayloadHeader)) head.fields.set(kPayloadHeader, terms_.payload);
  }
  if (!writer_) return;
  const std::string others = head.fields.joined("content-encoding");
  head.fields.set("Content-Encoding", others + (others.empty() ? "" : ",") + std::string(kCoding));
  head.body.length.reset();
}

}  // namespace exeat::gateway
