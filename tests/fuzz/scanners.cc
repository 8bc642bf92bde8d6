// All that inspection decodes: content codings, messages, events, archives and git packs.
#include <array>

#include "config/catalogue.h"
#include "inspect/body_scanner.h"
#include "inspect/grpc_scanner.h"
#include "inspect/model/usage_reader.h"
#include "inspect/websocket_scanner.h"
#include "policy/body/git_push.h"
#include "tests/fuzz/target.h"

namespace exeat::fuzz {
namespace {

using inspect::Direction;
using inspect::Inspector;
using inspect::Verdict;
using MakeScanner = std::function<std::unique_ptr<inspect::Scanner>(const Inspector&)>;

struct Scanned final : inspect::ByteSink {
  void write(std::string_view bytes) override { out += bytes; }
  std::string story() const {
    std::string text = fmt::format("verdict {}", static_cast<int>(verdict));
    for (const inspect::Finding& each : findings) {
      text += fmt::format(", {} {}", each.detector, each.cause);
    }
    return text;
  }

  Verdict verdict = Verdict::kPass;
  std::string out;
  inspect::Findings findings;
};

Scanned scan(const MakeScanner& make, std::string_view bytes, size_t fragment) {
  static const auto kDetectors =
      must(inspect::Detectors::compile(**config::built_in_detectors(), {}));
  static const Secret kSecret(kKey);
  static const inspect::SecretSet kSecrets(std::vector<inspect::NamedSecret>{{"key", &kSecret}});
  Scanned scanned;
  const std::unique_ptr<inspect::Scanner> scanner = make({*kDetectors, kSecrets, scanned.findings});
  in_pieces(bytes, fragment, [&](std::string_view piece) {
    scanned.verdict = scanner->feed(piece, false, scanned);
    return scanned.verdict == Verdict::kPass;
  });
  if (scanned.verdict == Verdict::kPass) scanned.verdict = scanner->feed({}, true, scanned);
  scanner->error_event({502, "origin_unreachable", "It failed."});
  return scanned;
}

// Gives what passed, if all did. Of two faults in one stream, either may be the one that is named.
std::optional<std::string> scan_however_cut(const MakeScanner& make, std::string_view bytes,
                                            size_t fragment) {
  const Scanned whole = scan(make, bytes, SIZE_MAX);
  const Scanned cut = scan(make, bytes, fragment);
  const bool passes = whole.verdict == Verdict::kPass;
  require(passes == (cut.verdict == Verdict::kPass),
          fmt::format("whole: {}; cut: {}", whole.story(), cut.story()));
  return passes ? std::optional(cut.out) : std::nullopt;
}

Direction chosen_direction(Input& input) {
  return input.flag() ? Direction::kResponse : Direction::kRequest;
}

MakeScanner body_scanner(Direction direction, std::string_view coding,
                         const std::optional<inspect::model::Prospect>& events = {}) {
  return [=](const Inspector& inspector) {
    return std::make_unique<inspect::BodyScanner>(inspector, direction, coding, events);
  };
}

// As zlib would store it, so that a changed byte does not just break the checksum.
std::string stored(std::string_view bytes) {
  constexpr uint32_t kAdlerModulus = 65521;
  bytes = bytes.substr(0, UINT16_MAX);
  uint32_t low = 1;
  uint32_t high = 0;
  for (const char byte : bytes) {
    low = (low + static_cast<uint8_t>(byte)) % kAdlerModulus;
    high = (high + low) % kAdlerModulus;
  }
  const auto size = static_cast<uint32_t>(bytes.size());
  std::string packed = "\x78\x01\x01";
  for (const uint32_t byte : {size, size >> 8U, ~size, ~size >> 8U}) {
    packed += static_cast<char>(byte);
  }
  packed += bytes;
  for (const uint32_t byte : {high >> 8U, high, low >> 8U, low}) packed += static_cast<char>(byte);
  return packed;
}

// Each part is an object: its type, how many objects back a delta's base lies, and its bytes.
std::string pack_of(const std::vector<Input>& objects) {
  constexpr size_t kOffsetDelta = 6;
  constexpr size_t kReferenceDelta = 7;
  std::string pack("PACK\0\0\0\2\0\0\0", 11);
  pack += static_cast<char>(objects.size());
  std::vector<size_t> starts;
  for (Input object : objects) {
    const size_t type = object.choose(8);
    starts.push_back(pack.size());
    const size_t distance = pack.size() - starts[starts.size() - 1 - object.choose(starts.size())];
    pack += static_cast<char>((type << 4U) | (object.rest().size() & 15U));
    for (size_t size = object.rest().size() >> 4U; size > 0; size >>= 7U) {
      pack.back() = static_cast<char>(static_cast<uint8_t>(pack.back()) | 0x80U);
      pack += static_cast<char>(size & 0x7FU);
    }
    if (type == kOffsetDelta && distance > 127) {
      pack += static_cast<char>(0x80U | ((distance >> 7U) - 1));
    }
    if (type == kOffsetDelta) pack += static_cast<char>(distance & 0x7FU);
    if (type == kReferenceDelta) pack.append(20, 'r');
    pack += stored(object.rest());
  }
  return pack.append(20, 's');
}

bool push_is_read(std::string_view bytes, size_t fragment) {
  policy::PushReader reader;
  bool is_sound = true;
  in_pieces(bytes, fragment, [&](std::string_view piece) {
    is_sound = reader.feed(piece, false).ok();
    return is_sound && !reader.is_done();
  });
  return is_sound && (reader.is_done() || reader.feed({}, true).ok());
}

}  // namespace

void decoders(Input input) {
  constexpr auto kCodings =
      std::to_array<std::string_view>({"", "gzip", "deflate", "br", "zstd", "gzip, br"});
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"text/plain", "text/event-stream", "application/json", "application/grpc"});
  const Direction direction = chosen_direction(input);
  const std::string_view coding = kCodings.at(input.choose(kCodings.size()));
  const std::string_view type = kTypes.at(input.choose(kTypes.size()));
  const size_t fragment = input.fragment();
  const bool is_answer = direction == Direction::kResponse;
  MakeScanner make = body_scanner(
      direction, coding,
      is_answer ? inspect::model::prospect_of("/v1beta/models/m:streamGenerateContent", type)
                : std::nullopt);
  if (type == kTypes.back()) {
    make = [=](const Inspector& inspector) {
      return std::make_unique<inspect::GrpcScanner>(inspector, direction, coding);
    };
  }
  const std::optional<std::string> out = scan_however_cut(make, input.rest(), fragment);
  if (!out) return;
  require(out->size() == input.rest().size());
  if (coding.empty()) require(!contains(*out, kKey), *out);
  inspect::model::UsageReader usage(coding, inspect::model::UsageReader::Reports::kRunningTotals);
  if (is_answer && type != kTypes.back()) usage.feed(*out);
}

void websocket(Input input) {
  const Direction direction = chosen_direction(input);
  const size_t fragment = input.fragment();
  const MakeScanner make = [direction](const Inspector& inspector) {
    return std::make_unique<inspect::WebSocketScanner>(inspector, direction);
  };
  const std::optional<std::string> out = scan_however_cut(make, input.rest(), fragment);
  // What we write, we can read.
  if (out) require(scan(make, *out, SIZE_MAX).verdict != Verdict::kMalformed);
}

void git_packs(Input input) {
  const Direction direction = chosen_direction(input);
  const bool is_raw = input.flag();
  const size_t fragment = input.fragment();
  const std::string bytes = is_raw ? std::string(input.rest()) : pack_of(input.parts());
  const std::optional<std::string> out =
      scan_however_cut(body_scanner(direction, {}), bytes, fragment);
  if (out) require(!contains(*out, kKey));
  if (is_raw) require(push_is_read(bytes, SIZE_MAX) == push_is_read(bytes, fragment));
}

}  // namespace exeat::fuzz
