#pragma once

#include <string>
#include <string_view>

#include "base/host.h"
#include "base/http_message.h"
#include "inspect/detectors.h"
#include "inspect/finding.h"
#include "inspect/secret_set.h"

namespace exeat::inspect {

// Judges the parts of one exchange that are whole, masking them in place. Cheap to copy; what it
// refers to must outlive it.
class Inspector {
 public:
  Inspector(const Detectors& detectors, const SecretSet& secrets, Findings& findings);

  // Method, authority, target and fields.
  // A token in an authentication header or the query may go to its own issuer, `host`.
  // With `own_credentials`, authentication headers are not searched for token shapes.
  Verdict request_head(RequestHead& head, const Host& host, bool own_credentials) const;
  // Reason phrase and fields.
  Verdict response_head(ResponseHead& head);
  Verdict trailers(Direction direction, Fields& fields);
  // Text that goes out in a header by another way. It cannot be masked, so a redaction blocks.
  Verdict request_text(std::string_view text);

  // Masks whatever any detector matches, whatever its action or direction. Adds no finding.
  std::string for_the_record(std::string_view text, Part part = Part::kTarget) const;
  // The same for a host name, whose labels together can spell one value.
  std::string name_for_the_record(std::string_view name) const;

  // A copy that knows that a field's tag and length touch its text.
  Inspector for_protobuf() const;
  bool reads_protobuf() const { return reads_protobuf_; }

  const Detectors& detectors() const { return *detectors_; }
  const SecretSet& secrets() const { return *secrets_; }
  Findings& findings() const { return *findings_; }

 private:
  const Detectors* detectors_;
  const SecretSet* secrets_;
  Findings* findings_;
  bool reads_protobuf_ = false;
};

}  // namespace exeat::inspect
