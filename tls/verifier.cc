#include "tls/verifier.h"

#include <openssl/x509v3.h>

#include <algorithm>

#include "tls/errors.h"

namespace exeat::tls {
namespace {

constexpr int kMostIssuersTried = 8;

// By key, so that another certificate for the same CA counts too.
bool holds_key_of(const STACK_OF(X509) * chain, const X509& ca) {
  const ASN1_BIT_STRING* const key = X509_get0_pubkey_bitstr(&ca);
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    if (ASN1_STRING_cmp(X509_get0_pubkey_bitstr(sk_X509_value(chain, i)), key) == 0) return true;
  }
  return false;
}

std::string_view issuer_of(const X509* certificate) {
  const unsigned char* der = nullptr;
  size_t size = 0;
  X509_NAME_get0_der(X509_get_issuer_name(certificate), &der, &size);
  return as_text(der, size);
}

bool is_final(int verdict) {
  return verdict == X509_V_OK || verdict == X509_V_ERR_APPLICATION_VERIFICATION;
}

}  // namespace

Verifier::Verifier(X509_STORE& store, std::vector<Certificate> own_cas,
                   std::vector<std::string> system_roots)
    : store_(store), own_cas_(std::move(own_cas)), waiting_roots_(std::move(system_roots)) {}

Result<> Verifier::trust(std::string_view pem) {
  const std::vector<Certificate> roots = EXEAT_TRY(parse_certificates(pem));
  for (const Certificate& root : roots) {
    if (X509_STORE_add_cert(&store_, root.get()) != 1) return library_error("add a root");
  }
  return {};
}

int Verifier::verify(X509_STORE_CTX& verification) {
  int verdict = judge(verification);
  if (is_final(verdict)) return verdict;
  const STACK_OF(X509)* const shown = X509_STORE_CTX_get0_untrusted(&verification);
  for (int i = 0; i < std::min(sk_X509_num(shown), kMostIssuersTried); ++i) {
    take_up_roots(issuer_of(sk_X509_value(shown, i)));
  }
  verdict = judge_again(verification);
  if (is_final(verdict)) return verdict;
  // A name can be spelled in more than one way.
  take_up_roots({});
  return judge_again(verification);
}

void Verifier::take_up_roots(std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(waiting_roots_, [&](const std::string& der) {
    if (der.find(bytes) == std::string::npos) return false;
    if (const Certificate root = parse_der(der)) X509_STORE_add_cert(&store_, root.get());
    return true;
  });
}

// A verification runs only once.
int Verifier::judge_again(X509_STORE_CTX& verification) const {
  const Owned<X509_STORE_CTX> again(X509_STORE_CTX_new());
  const bool ready =
      again &&
      X509_STORE_CTX_init(again.get(), &store_, X509_STORE_CTX_get0_cert(&verification),
                          X509_STORE_CTX_get0_untrusted(&verification)) == 1 &&
      X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(again.get()),
                             X509_STORE_CTX_get0_param(&verification)) == 1;
  return ready ? judge(*again) : X509_V_ERR_UNSPECIFIED;
}

int Verifier::judge(X509_STORE_CTX& verification) const {
  const bool trusted = X509_verify_cert(&verification) == 1;
  for (const Certificate& own : own_cas_) {
    if (holds_key_of(X509_STORE_CTX_get0_chain(&verification), *own) ||
        X509_check_issued(own.get(), X509_STORE_CTX_get0_cert(&verification)) == X509_V_OK) {
      return X509_V_ERR_APPLICATION_VERIFICATION;
    }
  }
  if (trusted) return X509_V_OK;
  const int error = X509_STORE_CTX_get_error(&verification);
  return error != X509_V_OK ? error : X509_V_ERR_UNSPECIFIED;
}

}  // namespace exeat::tls
