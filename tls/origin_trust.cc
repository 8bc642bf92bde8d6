#include "tls/origin_trust.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/random.h"
#include "tls/context.h"
#include "tls/errors.h"
#include "tls/verifier.h"
#include "tls/x509.h"

namespace exeat::tls {
namespace {

constexpr size_t kIdSize = 16;

bool expect_host(SSL* ssl, const Host& host) {
  X509_VERIFY_PARAM* const rules = SSL_get0_param(ssl);
  std::string name = host.text();
  // RFC 6066 allows no address as a server name.
  if (host.is_address()) return X509_VERIFY_PARAM_set1_ip_asc(rules, name.c_str()) == 1;
  X509_VERIFY_PARAM_set_hostflags(
      rules, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  // An empty name would turn the check off.
  return !name.empty() && X509_VERIFY_PARAM_set1_host(rules, name.data(), name.size()) == 1 &&
         SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data()) == 1;
}

int verify_chain(X509_STORE_CTX* verification, void* verifier) {
  const int verdict = static_cast<Verifier*>(verifier)->verify(*verification);
  X509_STORE_CTX_set_error(verification, verdict);
  return verdict == X509_V_OK ? 1 : 0;
}

}  // namespace

Resumption::Resumption() = default;
Resumption::~Resumption() = default;

// Both sides work on copies, because OpenSSL spoils a connection's ticket when it resumes with it
// and when the connection ends without close_notify.
void Resumption::keep(const SSL_SESSION& ticket, const Sha256& scope) {
  ticket_.reset(SSL_SESSION_dup(&ticket));
  scope_ = scope;
}

// Resuming skips verification, so a ticket holds only for the roots and the host that it was
// verified under, and only while the certificate lasts.
void Resumption::offer(SSL& ssl, const Sha256& scope) const {
  if (!ticket_ || scope != scope_) return;
  const X509* const certificate = SSL_SESSION_get0_peer(ticket_.get());
  if (certificate == nullptr || X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0) return;
  const Owned<SSL_SESSION> copy(SSL_SESSION_dup(ticket_.get()));
  if (copy) SSL_set_session(&ssl, copy.get());
}

OriginTrust::OriginTrust(Passkey /*unused*/, Owned<SSL_CTX> context,
                         std::shared_ptr<Verifier> verifier)
    : context_(std::move(context)), verifier_(std::move(verifier)), id_(random_bytes(kIdSize)) {}

OriginTrust::~OriginTrust() = default;

Result<std::shared_ptr<const OriginTrust>> OriginTrust::create(const Roots& roots) {
  std::vector<Certificate> own;
  for (const std::string& pem : roots.own_cas) {
    std::vector<Certificate> chain = EXEAT_TRY(parse_certificates(pem));
    own.push_back(std::move(chain.front()));
  }
  Owned<SSL_CTX> owned = EXEAT_TRY(make_context(Peer::kOrigin));
  SSL_CTX* const context = owned.get();
  auto verifier =
      std::make_shared<Verifier>(*SSL_CTX_get_cert_store(context), std::move(own), roots.system);
  for (const std::string& pem : roots.extra) EXEAT_TRY(verifier->trust(pem));

  if (SSL_CTX_set_alpn_protos(context, as_octets(kProtocols), kProtocols.size()) != 0) {
    return library_error("set up TLS");
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context, verify_chain, verifier.get());
  // An operator may trust an intermediate without trusting its root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
  SSL_CTX_sess_set_new_cb(context, on_ticket);
  return std::make_shared<const OriginTrust>(Passkey(), std::move(owned), std::move(verifier));
}

Result<std::unique_ptr<Session>> OriginTrust::connect(
    const Host& host, std::shared_ptr<Resumption> resumption) const {
  std::unique_ptr<Session> session = EXEAT_TRY(Session::create(Peer::kOrigin, *context_));
  if (!expect_host(session->ssl_.get(), host)) return library_error("set the origin's name");
  session->origin_ = host;
  session->verifier_ = verifier_;
  session->ticket_scope_ = sha256(id_ + host.text());
  if (resumption) resumption->offer(*session->ssl_, session->ticket_scope_);
  session->resumption_ = std::move(resumption);
  return session;
}

int OriginTrust::on_ticket(SSL* ssl, SSL_SESSION* ticket) {
  const Session& session = Session::of(ssl);
  if (session.resumption_) session.resumption_->keep(*ticket, session.ticket_scope_);
  return 0;  // The reference stays OpenSSL's.
}

Result<> check_certificates(std::string_view pem) {
  EXEAT_TRY(parse_certificates(pem));
  return {};
}

}  // namespace exeat::tls
