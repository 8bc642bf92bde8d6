#include "gateway/exchange/recorder.h"

#include "base/diagnostics.h"

namespace exeat::gateway {
namespace {

constexpr Duration kTick{500};
constexpr size_t kMaxOwedBytes = size_t{4} << 20U;

}  // namespace

Recorder::Recorder(EventLoop& loop, Journal& journal, std::function<void()> on_unavailable)
    : journal_(journal),
      on_unavailable_(std::move(on_unavailable)),
      commit_(loop, EventLoop::Phase::kRecord, [this] { commit(); }),
      tick_(loop, [this] {
        tick_.start(kTick);
        settle();
        if (!journal_.append({})) on_unavailable_();
      }) {
  tick_.start(kTick);
  return_address_->loop = &loop;
}

Recorder::~Recorder() {
  const std::scoped_lock lock(return_address_->mutex);
  return_address_->loop = nullptr;
}

void Recorder::when_synced(std::function<void(bool)> reply) {
  journal_.when_synced([address = return_address_, reply = std::move(reply)](bool synced) {
    const std::scoped_lock lock(address->mutex);
    if (address->loop != nullptr) address->loop->post([reply, synced] { reply(synced); });
  });
}

audit::Record Recorder::add(std::string_view type, const Sandbox* sandbox) {
  commit_.schedule();
  audit::Record record = batch_.add(type);
  record.text_or_null("sandbox", sandbox != nullptr ? sandbox->id : std::string_view())
      .text_or_null("sandbox_name", sandbox != nullptr ? sandbox->name : std::string_view());
  return record;
}

std::optional<audit::Record> Recorder::add_denial(std::string_view type, const Sandbox* sandbox) {
  const Instant now = Instant::clock::now();
  const bool affordable = sandbox != nullptr ? denials_.spend(sandbox->id, sandbox->name, now)
                                             : denials_.spend({}, {}, now);
  if (!affordable) return std::nullopt;
  return add(type, sandbox);
}

void Recorder::notify(Waiter& waiter) {
  waiters_.push_back(&waiter);
  commit_.schedule();
}

void Recorder::settle() {
  denials_.settle(Instant::clock::now(), [this](const auto& id, const auto& name, int64_t count) {
    batch_.add("denials")
        .text_or_null("sandbox", id)
        .text_or_null("sandbox_name", name)
        .number("count", count);
  });
  commit();
}

void Recorder::commit() {
  if (batch_.empty() && owed_.empty() && waiters_.empty()) return;
  const Result<> written = write();
  if (!written) keep_for_later();
  batch_.clear();
  if (std::exchange(failing_, !written) != failing_) {
    report(written ? "the audit log can be written again; traffic resumes"
                   : "traffic is stopped: " + written.error().message);
  }
  for (Waiter* const waiter : std::exchange(waiters_, {})) waiter->on_recorded(written.ok());
  if (!written) on_unavailable_();
}

Result<> Recorder::write() {
  if (!owed_.empty()) {
    EXEAT_TRY(journal_.append(owed_));
    owed_ = {};
    if (lost_bytes_ > 0) batch_.add("gap").number("lost_bytes", std::exchange(lost_bytes_, 0));
  }
  if (batch_.empty()) return {};
  return journal_.append(batch_);
}

void Recorder::keep_for_later() {
  if (owed_.bytes() < kMaxOwedBytes) {
    owed_.add_all(batch_);
  } else {
    lost_bytes_ += static_cast<int64_t>(batch_.bytes());
  }
}

}  // namespace exeat::gateway
