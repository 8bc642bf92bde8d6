#include "gateway/custody/outlet.h"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <deque>

#include "audit/segment_file.h"
#include "gateway/origin/pour.h"
#include "vault/broker/minting.h"
#include "vault/command.h"

namespace exeat::gateway {

namespace {

using Type = config::Sink::Type;

// "-" is syslog's word for none.
std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> buffer{};
  const std::string name = gethostname(buffer.data(), HOST_NAME_MAX) == 0 ? buffer.data() : "";
  return !name.empty() && std::ranges::all_of(name, [](char c) { return c > ' ' && c <= '~'; })
             ? name
             : "-";
}

// In pieces that never block, so that a reader that has stopped cannot hold up our own end.
Result<> print(std::string_view text, const std::stop_token& stopping) {
  constexpr int kPollMs = 100;
  while (!text.empty()) {
    if (stopping.stop_requested()) return fail("standard output is not being read");
    pollfd room{.fd = STDOUT_FILENO, .events = POLLOUT};
    if (poll(&room, 1, kPollMs) <= 0) continue;
    // Whole lines if they fit, so that what else is written there falls between them.
    std::string_view piece = text.substr(0, PIPE_BUF);
    if (const size_t end = piece.rfind('\n'); end != std::string_view::npos) {
      piece = piece.substr(0, end + 1);
    }
    const ssize_t count = write(STDOUT_FILENO, piece.data(), piece.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
      return fail("cannot write to standard output: {}", errno_text(errno));
    }
    text.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return {};
}

Result<UniqueFd> file_with(std::string_view bytes) {
  UniqueFd file(memfd_create("checkpoint", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), bytes, "memory") || lseek(file.get(), 0, SEEK_SET) != 0) {
    return fail("cannot make the command's input: {}", errno_text(errno));
  }
  return file;
}

}  // namespace

Outlet::Outlet(const config::Sink& sink, vault::Vault& vault)
    : sink_(sink), vault_(vault), courier_(vault) {}

Outlet::~Outlet() = default;

void Outlet::configure(std::shared_ptr<const config::Snapshot> config,
                       std::shared_ptr<const tls::OriginTrust> trust) {
  if (sink_.url) courier_.configure(std::move(config), std::move(trust));
}

Result<uint64_t> Outlet::deliver(std::span<const std::string> lines,
                                 const std::stop_token& stopping) {
  if (sink_.type == Type::kOtlp) {
    const CallAnswer answer = EXEAT_TRY(
        post("application/x-protobuf", audit::otlp_request(lines, sink_.format, host_name())));
    return audit::otlp_rejections(answer.body.reveal());
  }
  if (sink_.type == Type::kSyslog) {
    EXEAT_TRY(pour(audit::syslog_frames(lines, sink_.format, host_name())));
  } else if (sink_.type == Type::kStdout) {
    EXEAT_TRY(print(audit::json_lines(lines, sink_.format), stopping));
  } else if (sink_.url) {
    EXEAT_TRY(post("application/json", audit::json_lines(lines, sink_.format)));
  } else {
    const UniqueFd input = EXEAT_TRY(file_with(audit::json_lines(lines, sink_.format)));
    EXEAT_TRY(run(input.get(), {}, stopping));
  }
  return uint64_t{0};
}

Result<> Outlet::deliver(const audit::Segment& segment, const std::string& gateway,
                         const std::stop_token& stopping) {
  const audit::SegmentFile file = EXEAT_TRY(audit::SegmentFile::open(segment.path));
  const std::string path = canonical_path(file.path());
  return run(file.fd(),
             {{"EXEAT_SEGMENT", path},
              {"EXEAT_SEGMENT_NAME", std::string_view(path).substr(path.rfind('/') + 1)},
              {"EXEAT_GATEWAY", gateway}},
             stopping);
}

// For each delivery, so that a changed secret is used at once.
Result<Secret> Outlet::secret(const std::string& name) const {
  SecretVersions versions = EXEAT_TRY(vault_.unseal({name}));
  if (versions.empty()) return vault::not_set({name});
  SecretVersion& newest = versions.front();
  if (newest.expires && *newest.expires <= wall_now()) {
    return vault::has_expired({name}, *newest.expires);
  }
  return std::move(newest.value);
}

// The answer's text is left out of an error, since it could echo the secret.
Result<CallAnswer> Outlet::post(std::string_view type, std::string_view body) {
  Call call{.method = "POST",
            .url = sink_.url.value(),
            .body = Secret(body),
            .patience = sink_.timeout,
            .has_own_deadline = true};
  call.fields.add("Content-Type", type);
  for (const auto& [name, value] : sink_.headers) call.fields.add(name, value);
  if (const auto& auth = sink_.authentication) {
    const Secret value = EXEAT_TRY(secret(auth->secret));
    call.secret_fields.emplace_back(auth->header,
                                    Secret::join({auth->prefix, value.reveal(), auth->suffix}));
  }
  CallAnswer answer = EXEAT_TRY(courier_.call(call));
  retry_after_ = vault::retry_after_in(answer.fields);
  if (!answer.is_success()) return vault::answered(call.url, answer.status, "");
  return answer;
}

Result<> Outlet::pour(std::string bytes) {
  Consignment consignment{
      .place = sink_.url.value(), .bytes = std::move(bytes), .patience = sink_.timeout};
  if (!sink_.certificate.empty()) {
    const auto identity = tls::ClientIdentity::parse(EXEAT_TRY(secret(sink_.certificate)));
    if (!identity) return fail("the secret {} {}", sink_.certificate, identity.error().message);
    consignment.identity = *identity;
  }
  return courier_.pour(consignment);
}

Result<> Outlet::run(int input, Variables variables, const std::stop_token& stopping) const {
  std::deque<Secret> values;
  for (const auto& [variable, name] : sink_.variables) {
    variables.emplace_back(variable, values.emplace_back(EXEAT_TRY(secret(name))).reveal());
  }
  vault::Command command{.words = sink_.command,
                         .role = "the command",
                         .setting = "audit.sinks." + sink_.name,
                         .timeout = sink_.timeout,
                         .input = input,
                         .environment = vault::environment_with(variables),
                         .stopping = stopping};
  EXEAT_TRY(vault::run(std::move(command)));
  return {};
}

}  // namespace exeat::gateway
