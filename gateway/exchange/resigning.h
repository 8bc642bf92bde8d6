#pragma once

#include <memory>
#include <optional>

#include "base/http_message.h"
#include "gateway/denial.h"
#include "gateway/exchange/aws_chunks.h"
#include "gateway/origin/injection.h"
#include "inspect/byte_sink.h"
#include "policy/slot.h"

namespace exeat::gateway {

// Fits a request that an SDK signed with a placeholder for a signature of ours. It stands around
// inspection, which so sees a plain body: chunks come off before it, and go on again after it.
class Resigning final : public inspect::ByteSink {
 public:
  using Verdict = Result<void, Denial>;

  // Makes `head` that of the plain body. `may_redact` says that the body could change.
  static Result<std::unique_ptr<Resigning>, Denial> prepare(const policy::Slot& slot,
                                                            RequestHead& head, bool may_redact);

  // The next piece of plain body, as AwsChunkReader::next().
  Result<std::string_view, Denial> unwrap(std::string_view& input);
  // At the end of the body: the checksums that were inside it.
  Result<Fields, Denial> end_input();

  // Where write() puts the body once it has been judged.
  inspect::ByteSink& into(inspect::ByteSink& sink) {
    sink_ = &sink;
    return *this;
  }
  void write(std::string_view bytes) override;
  void end_output(const Fields& checksums);

  // If so, nothing can be signed before the body has ended.
  bool needs_whole_body() const { return terms_.payload.empty(); }
  // Makes `head` what is to be sent. `body` is read only if it needs_whole_body().
  void settle(RequestHead& head, std::string_view body);

  bool has_chunks() const { return reader_.has_value(); }
  const SignatureTerms& terms() const { return terms_; }

 private:
  Verdict take_scope(const policy::Slot& slot);
  Verdict take_payload(RequestHead& head, bool may_redact);
  Verdict take_chunks(RequestHead& head, bool has_trailers);

  SignatureTerms terms_;
  std::optional<AwsChunkReader> reader_;
  std::optional<AwsChunkWriter> writer_;
  inspect::ByteSink* sink_ = nullptr;
  uint64_t held_bytes_ = 0;
};

}  // namespace exeat::gateway
