#pragma once

#include <string>

namespace exeat::gateway {

// Why a sandbox got a mark, or lost its standing. It is stored, recorded and shown to the sandbox,
// so whatever it quotes is masked already.
struct Cause {
  // Such as "GET docs.test/page", or "--mark".
  std::string text;
  // The id of the request, if it was one.
  std::string request;
};

}  // namespace exeat::gateway
