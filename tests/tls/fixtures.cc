#include "tests/tls/fixtures.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <array>

#include "base/ascii.h"

namespace exeat::tls {
namespace {

Key make_key(const std::string& kind) {
  if (kind.starts_with("RSA")) {
    return Key(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", size_t{std::stoul(kind.substr(3))}));
  }
  if (kind == "ED25519") return Key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  return Key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", kind.c_str()));
}

void add_extension(X509* certificate, X509* issuer, std::string_view line) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const std::string name(take_until(line, '='));
  X509_EXTENSION* const extension =
      X509V3_EXT_nconf(nullptr, &context, name.c_str(), std::string(line).c_str());
  REQUIRE(extension != nullptr);
  X509_add_ext(certificate, extension, -1);
  X509_EXTENSION_free(extension);
}

void add_roots(X509_STORE* store, std::string_view pem) {
  for (const Certificate& root : must(parse_certificates(pem))) {
    X509_STORE_add_cert(store, root.get());
  }
}

}  // namespace

Host host(std::string_view text) {
  Host parsed = Host::parse(text).value_or(Host());
  REQUIRE(!parsed.empty());
  return parsed;
}

Identity make_identity(const Recipe& recipe, const Identity* issuer) {
  Identity made{.certificate = Certificate(X509_new()), .key = make_key(recipe.key)};
  const Identity& signer = issuer != nullptr ? *issuer : made;
  X509* const certificate = made.certificate.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), recipe.serial);
  X509_gmtime_adj(X509_getm_notBefore(certificate), recipe.starts.count());
  X509_gmtime_adj(X509_getm_notAfter(certificate), recipe.ends.count());
  X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_UTF8,
                             as_octets(recipe.common_name), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get()));
  X509_set_pubkey(certificate, made.key.get());
  for (const std::string& line : recipe.extensions) {
    add_extension(certificate, signer.certificate.get(), line);
  }
  REQUIRE(X509_sign(certificate, signer.key.get(), nullptr) > 0);
  made.certificate = parse_der(to_der(*certificate));
  return made;
}

Recipe server_recipe(const std::string& alternative_names) {
  return {.common_name = "Test server", .extensions = {"subjectAltName=" + alternative_names}};
}

std::string verify_strictly(const std::vector<std::string>& chain, std::string_view roots_pem,
                            const Host& name, WallTime now) {
  const Owned<X509_STORE> store(X509_STORE_new());
  add_roots(store.get(), roots_pem);
  std::vector<Certificate> shown;
  STACK_OF(X509)* const untrusted = sk_X509_new_null();
  for (const std::string& der : chain) {
    shown.push_back(parse_der(der));
    sk_X509_push(untrusted, shown.back().get());
  }
  const Owned<X509_STORE_CTX> verification(X509_STORE_CTX_new());
  X509_STORE_CTX_init(verification.get(), store.get(), shown.front().get(), untrusted);
  X509_VERIFY_PARAM* const rules = X509_STORE_CTX_get0_param(verification.get());
  X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_X509_STRICT);
  X509_VERIFY_PARAM_set_purpose(rules, X509_PURPOSE_SSL_SERVER);
  X509_VERIFY_PARAM_set_hostflags(rules, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  X509_VERIFY_PARAM_set_time(rules, std::chrono::system_clock::to_time_t(now));
  if (name.is_address()) {
    X509_VERIFY_PARAM_set1_ip_asc(rules, name.text().c_str());
  } else {
    X509_VERIFY_PARAM_set1_host(rules, name.text().c_str(), 0);
  }
  X509_verify_cert(verification.get());
  sk_X509_free(untrusted);
  return X509_verify_cert_error_string(X509_STORE_CTX_get_error(verification.get()));
}

std::shared_ptr<const Leaf> Gateway::leaf(std::string_view name, WallTime now) const {
  return must(
      interceptor->make_leaf(must(ca->certify(host(name), interceptor->public_key(), now))));
}

std::shared_ptr<const OriginTrust> trusting(const std::string& roots_pem) {
  static const std::string kOwnCa = make_identity({.common_name = "Unused"}).pem();
  return must(OriginTrust::create({{roots_pem}, {kOwnCa}}));
}

Stranger::Stranger(SSL_CTX& context) : ssl_(SSL_new(&context)) {
  SSL_set_bio(ssl(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
}

Stranger Stranger::client(std::string_view roots_pem, std::string name) {
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_client_method()));
  add_roots(SSL_CTX_get_cert_store(context.get()), roots_pem);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_X509_STRICT);
  Stranger made(*context);
  if (!name.empty()) {
    SSL_ctrl(made.ssl(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
  SSL_set_connect_state(made.ssl());
  return made;
}

Stranger Stranger::server(SSL_CTX& context) {
  Stranger made(context);
  SSL_set_accept_state(made.ssl());
  return made;
}

Owned<SSL_CTX> Stranger::server_context(const Identity& identity) {
  Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()));
  SSL_CTX_set_security_level(context.get(), 0);
  REQUIRE(SSL_CTX_use_cert_and_key(context.get(), identity.certificate.get(), identity.key.get(),
                                   nullptr, 1) == 1);
  return context;
}

std::string Stranger::exchange(std::string_view received) {
  size_t count = 0;
  BIO_write_ex(SSL_get_rbio(ssl()), received.data(), received.size(), &count);
  std::array<char, 4096> block{};
  while (SSL_read_ex(ssl(), block.data(), block.size(), &count) == 1) {
    plain.append(block.data(), count);
  }
  std::string sent;
  while (BIO_read_ex(SSL_get_wbio(ssl()), block.data(), block.size(), &count) == 1) {
    sent.append(block.data(), count);
  }
  ERR_clear_error();
  return sent;
}

std::string End::exchange(std::string_view received) {
  do {
    const std::string_view piece = received.substr(0, fragment);
    received.remove_prefix(piece.size());
    advance(piece);
  } while (!received.empty());
  std::string sent(wire.view());
  wire.clear();
  return sent;
}

void End::advance(std::string_view input) {
  while (!established) {
    status = session->handshake(input, wire);
    established = status == Status::kOk;
    if (status == Status::kNeedsCertificate) {
      CHECK(wire.empty());
      ++certificates_asked;
      session->present(*leaf);
    } else if (!established) {
      return;
    }
  }
  std::vector<char> block(room);
  do {
    const Session::Read read = session->read(input, block, wire);
    plain.append(block.data(), read.size);
    status = read.status;
  } while (status == Status::kOk);
  if (status == Status::kNeedsInput && !input.empty()) FAIL("input was left over");
}

}  // namespace exeat::tls
