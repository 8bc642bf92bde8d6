#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/pinned.h"
#include "base/result.h"
#include "tls/x509.h"

namespace exeat::tls {

// Judges the chains that origins show. Once it is set up, any thread may call verify().
//
// OpenSSL 3.0 is slow to parse certificates, so each of the system's roots waits until a chain
// names it. The rest are parsed only if a chain fails without them.
class Verifier : Pinned {
 public:
  // Keeps its roots in `store`, which must outlive it.
  Verifier(x509_store_st& store, std::vector<Certificate> own_cas,
           std::vector<std::string> system_roots);

  Result<> trust(std::string_view pem);

  // X509_V_OK or the reason why not, which for our own CA is X509_V_ERR_APPLICATION_VERIFICATION.
  int verify(x509_store_ctx_st& verification);

 private:
  // Those whose DER holds `bytes`.
  void take_up_roots(std::string_view bytes);
  int judge_again(x509_store_ctx_st& verification) const;
  int judge(x509_store_ctx_st& verification) const;

  x509_store_st& store_;
  std::vector<Certificate> own_cas_;
  std::mutex mutex_;
  std::vector<std::string> waiting_roots_;
};

}  // namespace exeat::tls
