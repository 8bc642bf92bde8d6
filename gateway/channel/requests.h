#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/ip_address.h"
#include "base/key_holder.h"
#include "gateway/exchange/kept_bodies.h"
#include "gateway/identity/cause.h"
#include "gateway/identity/petition.h"
#include "policy/marks.h"

// All that the traffic process can ask of the key holder, beside adding records to the log. The
// key holder believes none of it: gateway/control/desk.cc has what it checks. Each `sandbox` is an
// id.
namespace exeat::gateway::requests {

// These four are KeyHolder's.
struct Unseal {
  using Answer = std::vector<SecretVersions>;
  std::string sandbox;
  std::vector<SecretRef> secrets;
};
struct Lease {
  std::string sandbox;
  SecretRef lease;
  uint64_t recipe = 0;
};
struct Doubt {
  SecretRef lease;
};
struct Certify {
  using Answer = std::vector<std::string>;
  std::string host;
  std::string public_key;
};

// These stand in for files and calls that it cannot make itself.
struct ProxyPassword {
  using Answer = SecretVersions;
};
struct HostsEntry {
  using Answer = std::vector<IpAddress>;
  std::string host;
};
struct IssuerKeySet {
  using Answer = std::string;
  // The `iss` claim.
  std::string issuer;
};
struct AwaitSync {};
struct KeepBodies {
  KeptBodies bodies;
};

// The rest are Registrar's.
struct EnrolAddress {
  SocketAddress listener;
  IpAddress source;
};
struct EnrolJwt {
  std::string token;
};
struct SpendGrant {
  using Answer = std::string;
  std::string sandbox;
  std::string credential;
};
struct Mark {
  std::string sandbox;
  policy::Marks marks;
  Cause cause;
};
struct Revoke {
  std::string sandbox;
  Cause cause;
};
struct Ask {
  using Answer = Ruling;
  Petition petition;
};
struct Withdraw {
  std::string petition;
  std::string why;
};
struct CatchUp {};
// There is something to fetch with orders::TakeNames, or with orders::TakeSpending.
struct NoteNames {
  std::string sandbox;
};
struct NoteSpending {};

using Table = std::variant<Unseal, Lease, Doubt, Certify, ProxyPassword, HostsEntry, IssuerKeySet,
                           AwaitSync, KeepBodies, EnrolAddress, EnrolJwt, SpendGrant, Mark, Revoke,
                           Ask, Withdraw, CatchUp, NoteNames, NoteSpending>;

}  // namespace exeat::gateway::requests
