#pragma once

#include <memory>
#include <string_view>

#include "inspect/byte_sink.h"
#include "inspect/inspector.h"

// The parts of `./dev bench scan` that must run in one process with the engine.
namespace exeat::bench {

struct Discard final : inspect::ByteSink {
  void write(std::string_view /*bytes*/) override {}
};

// Takes lines of "DETECTOR PLACE HEX". For each it prints in how many ways it cut the bytes, and in
// how many of those the detector reported.
Result<> measure_recall(const inspect::Catalogue& catalogue, const inspect::SecretSet& secrets,
                        std::string_view cases);

// Prints the CPU seconds that one pass over `body` takes: as a request, as a response, and through
// an RE2::Set. It does so for each round.
Result<> measure_speed(const inspect::Catalogue& catalogue, const inspect::SecretSet& secrets,
                       std::string_view body, int rounds);

}  // namespace exeat::bench
