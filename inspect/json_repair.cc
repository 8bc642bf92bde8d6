#include "inspect/json_repair.h"

#include "base/ascii.h"
#include "inspect/match.h"
#include "inspect/vector/byte_finder.h"

namespace exeat::inspect {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

std::string_view rest_of_word(char first) {
  switch (first) {
    case 't': return "rue";
    case 'f': return "alse";
    case 'n': return "ull";
    default: return {};
  }
}

}  // namespace

// Passes over the bytes that change neither the state nor the mask.
class JsonRepair::Skipper {
 public:
  explicit Skipper(std::string_view text)
      : openings_(text, ByteClass::kJsonOpening), stops_(text, ByteClass::kJsonStringStop) {}

  size_t next(State state, size_t from) {
    if (state == State::kText) return openings_.next(from);
    return state == State::kString ? stops_.next(from) : from;
  }

 private:
  ByteFinder openings_;
  ByteFinder stops_;
};

void JsonRepair::apply(std::string_view original, std::span<char> masked) {
  Skipper skipper(original);
  for (size_t i = 0; (i = skipper.next(state_, i)) < original.size(); ++i) {
    masked[i] = next(original[i], masked[i]);
  }
}

bool JsonRepair::follow_unmasked(std::string_view bytes) {
  if (escape_is_masked_ && (state_ == State::kEscape || state_ == State::kUnicode)) return false;
  Skipper skipper(bytes);
  for (size_t i = 0; (i = skipper.next(state_, i)) < bytes.size(); ++i) next(bytes[i], bytes[i]);
  return true;
}

char JsonRepair::next(char original, char masked) {
  switch (state_) {
    case State::kText: return in_text(original, masked);
    case State::kStructure: return in_structure(original, masked);
    case State::kString: return in_string(original, masked);
    case State::kEscape:
    case State::kUnicode: return in_escape(original, masked);
  }
  return masked;
}

char JsonRepair::in_text(char original, char masked) {
  if (original != '{' && original != '[') return masked;
  state_ = State::kStructure;
  depth_ = 1;
  word_ = {};
  previous_ = original;
  return original;
}

char JsonRepair::in_structure(char original, char masked) {
  const bool after_digit = is_digit(previous_);
  previous_ = original;
  if (word_.starts_with(original)) {
    word_.remove_prefix(1);
    return original;
  }
  word_ = rest_of_word(original);
  if (is_digit(original)) return masked == original ? original : '9';
  if (original == '"') {
    state_ = State::kString;
  } else if (original == '{' || original == '[') {
    ++depth_;
  } else if (original == '}' || original == ']') {
    if (--depth_ == 0) state_ = State::kText;
  } else if (word_.empty() && !is_one_of(original, ":, \n\r\t+-") &&
             !(after_digit && is_one_of(original, ".eE"))) {
    state_ = State::kText;
    return masked;
  }
  return original;
}

char JsonRepair::in_string(char original, char masked) {
  if (original == '"') {
    state_ = State::kStructure;
    return original;
  }
  if (original == '\n') state_ = State::kText;
  if (original == '\\') {
    state_ = State::kEscape;
    escape_is_masked_ = masked != original;
  }
  return masked;
}

// The backslash may have left already, so it decides: the escape goes whole, or stays an escape.
char JsonRepair::in_escape(char original, char masked) {
  const bool is_letter = state_ == State::kEscape;
  if (is_letter) digits_left_ = original == 'u' ? 5 : 1;
  state_ = --digits_left_ > 0 ? State::kUnicode : State::kString;
  if (escape_is_masked_) return kMask;
  return is_letter || masked == original ? original : '0';
}

}  // namespace exeat::inspect
