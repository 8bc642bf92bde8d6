#include "gateway/entry/connection_record.h"

namespace exeat::gateway {

void record_connection(ExchangeServices& services, const std::shared_ptr<const Standing>& standing,
                       const ConnectionFault& fault) {
  services.counters.count_turned_away(fault.reason);
  const std::string& host = fault.host;
  const auto write = [&recorder = services.recorder, standing,
                      fault](std::string_view masked_host) {
    auto record = recorder.add_denial("connection", standing ? standing->sandbox.get() : nullptr);
    if (!record) return;
    record->text_or_null("host", masked_host)
        .text("decision", "deny")
        .text("reason", name_of(fault.reason))
        .text("detail", fault.detail)
        .text_or_null("source", fault.source ? fault.source->to_string() : "");
  };
  if (!standing || host.empty()) return write({});

  const auto mask_and_write = [write, profile = standing->profile,
                               host](const Keyrings::Loaded& keyring) {
    if (!keyring) return write({});
    inspect::Findings unused;
    const inspect::Inspector inspector(*profile->detectors, (*keyring)->secret_set(), unused);
    write(masked_host_name(inspector, host));
  };
  if (auto keyring = services.keyrings.find(*standing)) return mask_and_write(keyring);
  services.keyrings.load(standing, mask_and_write);
}

}  // namespace exeat::gateway
