#include "tls/interceptor.h"

#include <openssl/ssl.h>

#include <optional>

#include "base/digest.h"
#include "tls/client_identity.h"
#include "tls/context.h"
#include "tls/errors.h"
#include "tls/issuing.h"
#include "tls/x509.h"

namespace exeat::tls {
namespace {

// No finite-field groups: with those a client could make each handshake cost us 100 ms.
constexpr const char* kGroups = "X25519:P-256:P-384";

// Takes a 16-bit length, and says whether it is that of all the rest.
bool take_length_of_rest(std::string_view& bytes) {
  if (bytes.size() < 2) return false;
  const size_t length = (size_t{as_octets(bytes)[0]} << 8U) | as_octets(bytes)[1];
  bytes.remove_prefix(2);
  return length == bytes.size();
}

// Empty if the hello has no name, and absent if it has a malformed one. OpenSSL reads the name
// only after it has decided whether to resume, which is too late.
std::optional<std::string_view> server_name_in_hello(SSL* ssl) {
  const unsigned char* octets = nullptr;
  size_t size = 0;
  if (SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &octets, &size) != 1) return "";
  std::string_view rest = as_text(octets, size);
  if (!take_length_of_rest(rest) || !rest.starts_with(char{TLSEXT_NAMETYPE_host_name})) {
    return std::nullopt;
  }
  rest.remove_prefix(1);
  if (!take_length_of_rest(rest) || rest.empty() || rest.size() > TLSEXT_MAXLEN_host_name) {
    return std::nullopt;
  }
  return rest;
}

int choose_protocol(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned offered_size, void* /*unused*/) {
  unsigned char* common = nullptr;
  if (SSL_select_next_proto(&common, chosen_size, as_octets(kProtocols), kProtocols.size(), offered,
                            offered_size) != OPENSSL_NPN_NEGOTIATED) {
    return SSL_TLSEXT_ERR_NOACK;  // Which means HTTP/1.1.
  }
  *chosen = common;
  return SSL_TLSEXT_ERR_OK;
}

Result<> demand_certificates(SSL_CTX* context, std::string_view roots) {
  const std::vector<Certificate> certificates = EXEAT_TRY(parse_certificates(roots));
  for (const Certificate& root : certificates) {
    if (X509_STORE_add_cert(SSL_CTX_get_cert_store(context), root.get()) != 1 ||
        SSL_CTX_add_client_CA(context, root.get()) != 1) {
      return library_error("trust the clients' CA");
    }
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  // A ticket would outlast the certificate that earned it.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  return {};
}

}  // namespace

Leaf::Leaf(std::vector<Certificate> chain, Key key)
    : chain_(std::move(chain)), key_(std::move(key)), valid_from_(not_before(*chain_.front())) {
  const WallTime issued = valid_from_ + kBackdating;
  stale_from_ = issued + (not_after(*chain_.front()) - issued) / 2;
}

Leaf::~Leaf() = default;

Result<std::shared_ptr<const Leaf>> Leaf::parse(const Secret& pem) {
  const auto identity = EXEAT_TRY(ClientIdentity::parse(pem));
  std::vector<Certificate> chain;
  for (const Certificate& certificate : identity->chain) {
    X509_up_ref(certificate.get());
    chain.emplace_back(certificate.get());
  }
  EVP_PKEY_up_ref(identity->key.get());
  return std::make_shared<const Leaf>(std::move(chain), Key(identity->key.get()));
}

bool Leaf::is_stale(WallTime now) const { return now >= stale_from_ || now < valid_from_; }

bool Leaf::install(SSL& ssl) const {
  bool done = SSL_use_cert_and_key(&ssl, chain_.front().get(), key_.get(), nullptr, 1) == 1;
  for (size_t i = 1; i < chain_.size(); ++i) {
    done = done && SSL_add1_chain_cert(&ssl, chain_[i].get()) == 1;
  }
  return done;
}

Interceptor::Interceptor(Passkey /*unused*/, Owned<SSL_CTX> context, Key key)
    : context_(std::move(context)), key_(std::move(key)), public_key_(public_key_der(*key_)) {}

Interceptor::~Interceptor() = default;

Result<std::unique_ptr<Interceptor>> Interceptor::create(Protocols protocols,
                                                         std::string_view client_roots) {
  Key key = EXEAT_TRY(generate_key());
  Owned<SSL_CTX> owned = EXEAT_TRY(make_context(Peer::kClient));
  SSL_CTX* const context = owned.get();
  if (SSL_CTX_ctrl(context, SSL_CTRL_SET_GROUPS_LIST, 0, std::string(kGroups).data()) != 1) {
    return library_error("set up TLS");
  }
  SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE);
  // Tickets alone: a cache would be memory that one sandbox could fill, behind a shared lock.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_clear_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 1);
  SSL_CTX_set_client_hello_cb(context, on_client_hello, nullptr);
  if (protocols == Protocols::kBoth) SSL_CTX_set_alpn_select_cb(context, choose_protocol, nullptr);
  if (!client_roots.empty()) EXEAT_TRY(demand_certificates(context, client_roots));
  return std::make_unique<Interceptor>(Passkey(), std::move(owned), std::move(key));
}

Result<std::shared_ptr<const Leaf>> Interceptor::make_leaf(
    const std::vector<std::string>& chain) const {
  const ErrorScope errors;
  std::vector<Certificate> certificates;
  for (const std::string& der : chain) {
    certificates.push_back(parse_der(der));
    if (!certificates.back()) return fail("the key holder sent a damaged certificate");
  }
  if (chain.empty() || X509_check_private_key(certificates.front().get(), key_.get()) != 1) {
    return fail("the key holder sent no certificate for the leaf key");
  }
  EVP_PKEY_up_ref(key_.get());
  return std::make_shared<const Leaf>(std::move(certificates), Key(key_.get()));
}

Result<std::unique_ptr<Session>> Interceptor::accept(std::string_view scope) const {
  std::unique_ptr<Session> session = EXEAT_TRY(Session::create(Peer::kClient, *context_));
  session->ticket_scope_ = sha256(scope);
  return session;
}

// Runs for the first hello, again once that has a certificate, and for the hello that answers a
// HelloRetryRequest.
int Interceptor::on_client_hello(SSL* ssl, int* alert, void* /*unused*/) {
  Session& session = Session::of(ssl);
  const std::optional<std::string_view> name = server_name_in_hello(ssl);
  if (!name || (session.presented_ && *name != session.server_name_)) {
    *alert = SSL_AD_ILLEGAL_PARAMETER;
    return SSL_CLIENT_HELLO_ERROR;
  }
  if (!session.presented_) {
    session.server_name_ = *name;
    return SSL_CLIENT_HELLO_RETRY;
  }
  // OpenSSL seals this into each ticket, and ignores a ticket that holds another.
  const Sha256 binding = sha256(std::string(session.ticket_scope_.view()).append(*name));
  return SSL_set_session_id_context(ssl, as_octets(binding.view()), binding.bytes.size()) == 1
             ? SSL_CLIENT_HELLO_SUCCESS
             : SSL_CLIENT_HELLO_ERROR;
}

}  // namespace exeat::tls
