#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/body_scanner.h"

namespace exeat::inspect::test {

constexpr Direction kOut = Direction::kRequest;
constexpr Direction kIn = Direction::kResponse;

// Made up, with every kind of byte that encoders treat differently.
constexpr std::string_view kKey = "vk_7Qm/Zp+4Lr8~Tn2Wc=Yb6Hd0Js5Fg9Ax3Ue";

// Deterministic, so that a failure can be repeated.
std::string noise(size_t size, std::string_view alphabet = {}, unsigned seed = 1);
std::string letters(size_t size, unsigned seed = 1);
std::string repeat(std::string_view text, size_t times);
std::string stars(size_t count);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
// Put together at run time, so that no scanner takes this source for a leak.
std::string github_token();
std::string aws_key();

// As in "secret:key body redact 2; id header log 1".
std::string summary(const Findings& findings);

struct Rules {
  // Each is named "key".
  std::vector<std::string> secrets = {std::string(kKey)};
  std::vector<Pattern> patterns;
  Choices choices;
  bool has_only_imprints = false;
};

// The built-in detectors.
const Catalogue& catalogue(Engine engine = Engine::kFastest);

class Scanning {
 public:
  explicit Scanning(const Rules& rules = {}, Engine engine = Engine::kFastest);

  Inspector inspector() { return {*detectors_, secrets_, findings}; }

  Findings findings;

 private:
  std::shared_ptr<const Detectors> detectors_;
  SecretSet secrets_;
};

// One body on its way through a scanner.
class Stream final : public ByteSink {
 public:
  Stream(Scanning& scanning, Direction direction, std::string_view coding = {});

  // Once the verdict is in, these do nothing.
  Stream& send(std::string_view bytes);
  Stream& dribble(std::string_view bytes, size_t size = 1);
  Stream& end(std::string_view bytes = {});
  void write(std::string_view bytes) override { out += bytes; }

  BodyScanner scanner;
  Verdict verdict = Verdict::kPass;
  std::string out;
};

struct Outcome {
  Verdict verdict;
  std::string out;
  std::string findings;
};

struct Replay {
  Rules rules;
  Direction direction = kOut;
  std::string_view coding;

  // Sends `body` whole, in fragments of many sizes, and cut in two at every offset, through both
  // engines. Fails at the first outcome that is not `expected`.
  void each(std::string_view body, const std::function<bool(const Outcome&)>& expected) const;

  void passes(std::string_view body) const { becomes(body, body, ""); }
  void becomes(std::string_view body, std::string_view out, std::string_view findings) const;
  // At most `may_leave` bytes come out first.
  void blocks(std::string_view body, std::string_view detector, size_t may_leave) const;
  void refuses(std::string_view body) const;
};

}  // namespace exeat::inspect::test
