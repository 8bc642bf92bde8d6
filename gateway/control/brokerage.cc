#include "gateway/control/brokerage.h"

#include <functional>
#include <vector>

#include "inspect/inspector.h"
#include "inspect/secret_set.h"

namespace exeat::gateway {
namespace {

// A refresh that is cut short may lose the only token that still works.
constexpr std::chrono::seconds kTimeToFinishCalls{5};

}  // namespace

Brokerage::Brokerage(vault::Vault& vault, const Seat& seat, audit::Log& log, Workers& workers)
    : log_(log),
      courier_(vault),
      broker_(vault, courier_,
              {.announce =
                   [&workers, &seat](const SecretRef& secret) {
                     workers.forget_secrets({secret});
                     seat.await_hearing();
                   },
               .record = std::bind_front(&Brokerage::record, this),
               .mask = std::bind_front(&Brokerage::mask, this),
               .turns = {seat.fleet, seat.id}}) {}

void Brokerage::configure(const std::shared_ptr<const config::Snapshot>& config,
                          std::shared_ptr<const tls::OriginTrust> trust) {
  courier_.configure(config, std::move(trust));
  broker_.configure(config->cookbook);
  const std::scoped_lock lock(mutex_);
  detectors_ = (*config->profile(config::kDefaultProfile))->detectors;
}

void Brokerage::stop() {
  courier_.close(kTimeToFinishCalls);
  broker_.stop();
}

Result<> Brokerage::record(const vault::Broker::Event& event) {
  audit::Batch batch;
  audit::Record record = batch.add("token");
  record.text_or_null("sandbox", event.sandbox)
      .text("action", event.action)
      .text("name", event.name)
      .text_or_null("user", event.user);
  if (event.expires) record.text("expires", format_time(*event.expires));
  if (event.version != 0) record.number("version", event.version);
  if (!event.reason.empty()) record.text("detail", event.reason);
  return log_.append(batch);
}

std::string Brokerage::mask(std::string_view text, std::span<const Secret* const> secrets) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const inspect::Detectors> detectors = detectors_;
  lock.unlock();
  std::vector<inspect::NamedSecret> named;
  for (const Secret* const secret : secrets) named.push_back({{}, secret});
  const inspect::SecretSet set(named);
  inspect::Findings unused;
  return inspect::Inspector(*detectors, set, unused).for_the_record(text);
}

}  // namespace exeat::gateway
