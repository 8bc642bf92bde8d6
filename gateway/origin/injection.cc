#include "gateway/origin/injection.h"

#include "vault/broker/sigv4.h"

namespace exeat::gateway {

Result<std::vector<SecretField>> Injection::fields_for(
    const RequestHead& head, const std::optional<tls::VerifiedPeer>& peer) const {
  std::vector<SecretField> fields;
  for (const policy::Slot& slot : slots_) {
    const policy::Credential& credential = slot.credential();
    if (!peer || !credential.may_go_to(peer->host())) {
      return fail("the origin is not a verified host of the credential {}", credential.name);
    }
    if (slot.aws_scope() != nullptr) {
      sign(slot, head, fields);
    } else {
      fields.push_back(EXEAT_TRY(render(slot, head)));
    }
  }
  for (const SecretField& field : fields) {
    if (is_field_value(field.value.reveal())) continue;
    return fail(
        "the secret {0} has a line end, a control character or an outer space, which a header "
        "cannot hold; an operator can replace it with `exeat secret set {0}`",
        slots_.front().credential().secret.name);
  }
  return fields;
}

Result<SecretField> Injection::render(const policy::Slot& slot, const RequestHead& head) const {
  if (!slot.is_in_query()) return SecretField{slot.header(), slot.render(key_->value)};
  Secret target = slot.render_target(head.target, key_->value);
  if (target.empty()) return fail("a redaction has changed the place of its key in the query");
  return SecretField{SecretField::kTarget, std::move(target)};
}

// By our own clock, and anew for each try.
void Injection::sign(const policy::Slot& slot, const RequestHead& head,
                     std::vector<SecretField>& fields) const {
  vault::Signature signature = vault::sign_v4(
      head, {key_->key_id, key_->value.reveal(), key_->session.reveal(), terms_->region,
             terms_->service, slot.aws_scope()->headers, terms_->payload, wall_now()});
  fields.push_back({vault::kAmzDate, Secret(signature.date)});
  if (!key_->session.empty()) fields.push_back({vault::kAmzToken, Secret(key_->session.reveal())});
  fields.push_back({slot.header(), std::move(signature.authorization)});
}

}  // namespace exeat::gateway
