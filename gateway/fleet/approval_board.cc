#include "gateway/fleet/approval_board.h"

#include "base/json.h"
#include "vault/cipher.h"

namespace exeat::gateway {
namespace {

constexpr std::string_view kRequestPurpose = "exeat approval 1 request";
constexpr std::string_view kRulingPurpose = "exeat approval 1 ruling";

// The same request may be posted again, with more to know of it, and needs a new answer then.
std::string context_of(std::string_view purpose, const std::string& id, WallTime asked = {}) {
  return vault::join_fields({purpose, id, format_time(asked)});
}

json::object encode(const Asking& asking) {
  const Petition& petition = asking.petition;
  json::array headers;
  for (const auto& [name, value] : petition.headers) {
    headers.emplace_back(as_text(name));
    headers.emplace_back(as_text(value));
  }
  return {{"asked", format_time(asking.asked)},
          {"sandbox_name", asking.sandbox_name},
          {"profile", asking.profile},
          {"user", as_text(asking.user)},
          {"sandbox", petition.sandbox},
          {"expires", format_time(petition.expires)},
          {"method", as_text(petition.method)},
          {"host", as_text(petition.host)},
          {"port", petition.port},
          {"path", as_text(petition.path)},
          {"credential", petition.credential},
          {"acts", as_texts(petition.acts)},
          {"rules", as_texts(petition.rules)},
          {"outlet", as_text(petition.outlet)},
          {"marks", as_text(petition.marks)},
          {"url", as_text(petition.url)},
          {"headers", std::move(headers)},
          {"body", as_text(petition.body)},
          {"body_is_cut", petition.body_is_cut},
          {"body_bytes", petition.body_bytes},
          {"body_sha256", petition.body_sha256},
          {"opens_a_stream", petition.opens_a_stream}};
}

Asking decode(const std::string& id, const json::value& value) {
  Petition petition{
      .id = id,
      .sandbox = text_at(value, "sandbox"),
      .expires = parse_time(view_at(value, "expires")).value_or(WallTime()),
      .method = text_at(value, "method"),
      .host = text_at(value, "host"),
      .port = static_cast<uint16_t>(integer_at(value, "port").value_or(0)),
      .path = text_at(value, "path"),
      .credential = text_at(value, "credential"),
      .acts = texts_at(value, "acts"),
      .rules = texts_at(value, "rules"),
      .outlet = text_at(value, "outlet"),
      .marks = text_at(value, "marks"),
      .url = text_at(value, "url"),
      .body = text_at(value, "body"),
      .body_is_cut = flag_at(value, "body_is_cut"),
      .body_bytes = static_cast<uint64_t>(integer_at(value, "body_bytes").value_or(0)),
      .body_sha256 = text_at(value, "body_sha256"),
      .opens_a_stream = flag_at(value, "opens_a_stream")};
  const std::vector<std::string> headers = texts_at(value, "headers");
  for (size_t i = 0; i + 1 < headers.size(); i += 2) {
    petition.headers.emplace_back(headers[i], headers[i + 1]);
  }
  return {std::move(petition), parse_time(view_at(value, "asked")).value_or(WallTime()),
          text_at(value, "sandbox_name"), text_at(value, "profile"), text_at(value, "user")};
}

std::string seal_json(const Secret& key, const std::string& context, const json::object& value) {
  return vault::seal_box(key, context, Secret::take(json::serialize(value)));
}

// Null unless it opens.
json::value open_json(const Secret& key, const std::string& context, std::string_view box) {
  const std::optional<Secret> text = vault::open_box(key, context, box);
  return text ? parse_secret_json(text->reveal()) : json::value();
}

}  // namespace

// Two gateways may each make one at once, so all use the oldest.
Result<const Secret*> ApprovalBoard::key() {
  const SecretRef ref{"approval-key", std::string(vault::kSystemOwner)};
  while (key_.empty()) {
    SecretVersions stored = EXEAT_TRY(vault_.unseal(ref));
    if (stored.empty()) {
      EXEAT_TRY(vault_.put(ref, vault::random_key(), wall_now()));
    } else {
      key_ = std::move(stored.back().value);
    }
  }
  return &key_;
}

Result<> ApprovalBoard::post(const Asking& asking) {
  const std::string& id = asking.petition.id;
  const Secret& secret = *EXEAT_TRY(key());
  return seat_.fleet->add_approval(
      {id, seat_.id, seal_json(secret, context_of(kRequestPurpose, id), encode(asking))});
}

Result<bool> ApprovalBoard::answer(const Asking& asking, const Answer& answer) {
  const std::string& id = asking.petition.id;
  const json::object value{{"approved", answer.ruling.outcome == Ruling::Outcome::kApproved},
                           {"actor", as_text(answer.ruling.actor)},
                           {"message", as_text(answer.ruling.message)},
                           {"for_sandbox", answer.is_for_sandbox}};
  const Secret& secret = *EXEAT_TRY(key());
  return seat_.fleet->add_ruling(
      id, seal_json(secret, context_of(kRulingPurpose, id, asking.asked), value));
}

Result<std::vector<ApprovalBoard::Notice>> ApprovalBoard::read(const store::Keys* ids) {
  const std::vector<store::ApprovalRow> rows = EXEAT_TRY(seat_.fleet->approvals(ids));
  std::vector<Notice> notices;
  for (const store::ApprovalRow& row : rows) {
    const Secret& secret = *EXEAT_TRY(key());
    const json::value request =
        open_json(secret, context_of(kRequestPurpose, row.id), row.sealed_request);
    if (request.is_null()) continue;
    Notice& notice = notices.emplace_back(Notice{row.gateway, decode(row.id, request)});
    if (row.sealed_ruling.empty()) continue;
    // One that does not open is a no.
    const json::value ruling = open_json(
        secret, context_of(kRulingPurpose, row.id, notice.asking.asked), row.sealed_ruling);
    notice.answer = {
        {flag_at(ruling, "approved") ? Ruling::Outcome::kApproved : Ruling::Outcome::kDenied,
         ruling.is_null() ? "gateway" : text_at(ruling, "actor"), text_at(ruling, "message")},
        flag_at(ruling, "for_sandbox")};
  }
  return notices;
}

}  // namespace exeat::gateway
