#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/inspector.h"
#include "inspect/match.h"

namespace exeat::inspect {

class Stack;
struct Sighting;

// Reads a file as the gateway reads a body, but lists every match, with its place. What it cannot
// read goes to the inspector's findings.
class Survey : Pinned {
 public:
  struct Hit {
    const Detector* detector = nullptr;
    Action action = Action::kLog;
    // From 1. Zero for matches in an archive, which are only counted.
    size_t line = 0;
    size_t count = 1;
  };

  Survey(Inspector inspector, Direction direction);
  ~Survey();

  // Appends to `hits`. Those in archives come last.
  void feed(std::string_view bytes, bool last, std::vector<Hit>& hits);

 private:
  void count_packed(const Sighting& sighting, Action action);
  size_t line_at(size_t offset);

  std::unique_ptr<Stack> stack_;
  Tally tally_;
  std::vector<Hit> packed_;
  // The bytes in which a match may still start.
  std::string recent_;
  size_t recent_begin_ = 0;
  // An offset in `recent_`, and its line.
  size_t cursor_ = 0;
  size_t line_ = 1;
};

}  // namespace exeat::inspect
