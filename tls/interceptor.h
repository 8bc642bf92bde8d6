#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/host.h"
#include "base/result.h"
#include "base/secret.h"
#include "tls/owned.h"
#include "tls/session.h"

namespace exeat::tls {

// A parsed certificate for one host, with its chain and key. Immutable.
class Leaf : Pinned {
 public:
  Leaf(std::vector<Owned<x509_st>> chain, Owned<evp_pkey_st> key);
  ~Leaf();

  // `pem` holds the key, the certificate and any intermediates.
  static Result<std::shared_ptr<const Leaf>> parse(const Secret& pem);

  // True from halfway through its life.
  bool is_stale(WallTime now) const;

 private:
  friend class Session;
  bool install(ssl_st& ssl) const;

  std::vector<Owned<x509_st>> chain_;
  Owned<evp_pkey_st> key_;
  WallTime valid_from_;
  WallTime stale_from_;
};

// The side that faces clients: one leaf key and one context for all hosts. Any thread may call.
class Interceptor : Pinned {
  // Lets only this class call its constructor, through std::make_unique.
  struct Passkey {
    explicit Passkey() = default;
  };

 public:
  enum class Protocols : uint8_t { kBoth, kHttp1Only };

  // With `client_roots` (PEM), each client must show a certificate under one of them.
  static Result<std::unique_ptr<Interceptor>> create(Protocols protocols = Protocols::kBoth,
                                                     std::string_view client_roots = {});
  Interceptor(Passkey /*unused*/, Owned<ssl_ctx_st> context, Owned<evp_pkey_st> key);
  ~Interceptor();

  // What KeyHolder::certify takes.
  const std::string& public_key() const { return public_key_; }
  // From what KeyHolder::certify gives.
  Result<std::shared_ptr<const Leaf>> make_leaf(const std::vector<std::string>& chain) const;

  // A ticket resumes only under the `scope` (the sandbox's id) and the
  // server name that it was issued for.
  Result<std::unique_ptr<Session>> accept(std::string_view scope) const;

 private:
  static int on_client_hello(ssl_st* ssl, int* alert, void* /*unused*/);

  Owned<ssl_ctx_st> context_;
  Owned<evp_pkey_st> key_;
  std::string public_key_;
};

}  // namespace exeat::tls
