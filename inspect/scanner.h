#pragma once

#include <string>
#include <string_view>

#include "base/pinned.h"
#include "inspect/byte_sink.h"
#include "inspect/inspector.h"

namespace exeat::inspect {
namespace model {
struct StreamError;
}  // namespace model

// Judges what follows a head in one direction, as it streams and in bounded memory. The verdict
// does not depend on how the bytes are cut.
class Scanner : Pinned {
 public:
  virtual ~Scanner() = default;

  // Writes to `sink` what may leave. `last` ends the stream. After any verdict but kPass, and after
  // `last`, it must not be called again.
  virtual Verdict feed(std::string_view bytes, bool last, ByteSink& sink) = 0;
  // Judges the bytes still to come by other secrets or detectors. Old detectors must stay alive.
  virtual void switch_to(Inspector inspector) = 0;

  // Memory in use for held bytes and decoders, for charging to the sandbox.
  virtual size_t footprint() const = 0;
  // After kUninspectable or kMalformed: the cause, in words that hold nothing from the stream.
  // Empty if last_blocking() has it.
  virtual std::string_view failure() const = 0;
  // Whether it has let something pass that it could not inspect, as Uninspectable::kLog asks.
  virtual bool has_skipped() const { return false; }
  // The bytes that, after those written so far, end a model's stream with `error`. Empty for
  // other streams, and where nothing can follow. It may be called after any verdict.
  virtual std::string error_event(const model::StreamError& /*error*/) const { return {}; }
};

}  // namespace exeat::inspect
