// audit_driver FOLDER REQUESTS SANDBOXES writes a signed log with the product's own writer, indexes
// and compresses it, and prints the public key. The sandboxes take turns at random.

#include <fmt/format.h>

#include <random>

#include "audit/keep/keeper.h"
#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/random.h"

namespace exeat::audit {
namespace {

// As the gateway writes them.
void add_exchange(Batch& batch, uint64_t sandbox, uint64_t draw) {
  const std::string id = new_id(wall_now());
  const std::string host = fmt::format("api-{}.example.test", draw % 50);
  const auto begin = [&](std::string_view type) {
    return batch.add(type)
        .text("sandbox", fmt::format("{:026}", sandbox))
        .text("sandbox_name", fmt::format("sandbox-{}", sandbox))
        .text("id", id);
  };
  begin("request")
      .text("profile", "coder")
      .text("user", fmt::format("user-{}", sandbox % 100))
      .text("method", "GET")
      .text("scheme", "https")
      .text("host", host)
      .number("port", 443)
      .text("path", fmt::format("/repos/acme/app/files/{:x}", draw))
      .text("rule", "*.example.test")
      .text("config", "5f1c09aa31be")
      .text("decision", "allow")
      .json("reason", "null")
      .text("credential", "api")
      .number("secret_version", 1);
  begin("result")
      .text("host", host)
      .number("status", 200)
      .number("bytes_sent", 0)
      .number("bytes_received", static_cast<int64_t>(draw % 99'991))
      .number("duration_ms", static_cast<int64_t>(draw % 997))
      .flag("inspected", true)
      .text("end", "complete")
      .json("findings", "[]");
}

Result<std::string> write_log(const std::string& folder, uint64_t requests, uint64_t sandboxes) {
  // A day passes here in a minute, so its checkpoints are put in by count.
  constexpr uint64_t kRequestsEachSecond = 58;
  const auto signer = EXEAT_TRY(make_signer(Secret(random_bytes(kSeedBytes))));
  const auto log = EXEAT_TRY(Log::open(folder, {signer}));
  Holds holds(*log);
  Keeper keeper(*log, holds);
  std::mt19937_64 chance(std::random_device{}());
  Batch checkpoint;
  checkpoint.add(kCheckpoint).text("occasion", name_of(Occasion::kInterval));
  Batch batch;
  for (uint64_t i = 1, open = 1; i <= requests; ++i) {
    add_exchange(batch, chance() % sandboxes, chance());
    if (i % kRequestsEachSecond != 0 && i != requests) continue;
    EXEAT_TRY(log->append(batch));
    EXEAT_TRY(log->append_signed(checkpoint));
    batch.clear();
    if (open == log->open_segment_seq() && i != requests) continue;
    open = log->open_segment_seq();
    EXEAT_TRY(keeper.tend({.compress_after = Duration::zero()}, UINT64_MAX, wall_now()));
  }
  return public_key_pem(signer->public_key());
}

}  // namespace
}  // namespace exeat::audit

int main(int argc,
         char** argv) {  // NOLINT(bugprone-exception-escape): it would end the benchmark too.
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3) exeat::die("usage: audit_driver FOLDER REQUESTS SANDBOXES");
  const auto key = exeat::audit::write_log(words[0], exeat::parse_decimal(words[1]).value_or(0),
                                           exeat::parse_decimal(words[2]).value_or(1));
  if (!key) exeat::die(key.error().message);
  fmt::print("{}", *key);
}
