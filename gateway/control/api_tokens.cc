#include "gateway/control/api_tokens.h"

#include <algorithm>

#include "base/digest.h"
#include "base/encoding.h"
#include "base/random.h"
#include "base/text.h"
#include "config/names.h"

namespace exeat::gateway {

using store::TokenRow;

std::string random_api_token() { return "exeat_api_" + to_hex(random_bytes(24)); }

Result<> ApiTokens::load() {
  rows_ = EXEAT_TRY(store_.tokens());
  return {};
}

Result<std::string> ApiTokens::create(TokenRow& row) {
  EXEAT_TRY(config::check_name(row.name));
  Error taken =
      fail("there is a token named {0}; choose another name, or run: exeat token rm {0}", row.name);
  if (std::ranges::count(rows_, row.name, &TokenRow::name) > 0) return taken;
  std::string token = random_api_token();
  row.digest = sha256(token).hex();
  row.created = wall_now();
  EXEAT_TRY(record("created", row, row.actor));
  if (!EXEAT_TRY(store_.add_token(row))) return taken;
  rows_.push_back(row);
  return token;
}

Result<> ApiTokens::remove(const std::string& name, std::string_view actor) {
  const auto found = std::ranges::find(rows_, name, &TokenRow::name);
  if (found == rows_.end()) {
    return fail("there is no token '{}'; `exeat token list` shows them", printable(name));
  }
  const TokenRow row = std::move(*found);
  rows_.erase(found);
  const Result<> removed = store_.remove_token(row.digest);
  Result<> recorded = record("removed", row, actor);
  if (removed) return recorded;
  return removals_.owe(Removals::Kind::kToken, row.digest, "the token is gone", removed.error());
}

const TokenRow* ApiTokens::find_by_digest(const std::string& digest) const {
  const auto found = std::ranges::find(rows_, digest, &TokenRow::digest);
  return found == rows_.end() || (found->expires && *found->expires <= wall_now()) ? nullptr
                                                                                   : &*found;
}

Result<> ApiTokens::record(std::string_view action, const TokenRow& row, std::string_view actor) {
  audit::Batch batch;
  batch.add("api_token")
      .text("action", action)
      .text("name", row.name)
      .text("role", row.role)
      .text_or_null("expires", row.expires ? format_time(*row.expires) : "")
      .text("actor", actor);
  return log_.append(batch);
}

}  // namespace exeat::gateway
