#include "inspect/layers/unescaper.h"

#include <algorithm>
#include <array>

#include "inspect/escape_syntax.h"
#include "inspect/vector/byte_finder.h"

namespace exeat::inspect {
namespace {

// Enough for a character whose every part is escaped, five times over.
constexpr size_t kMaxOpenCells = 32;
// Changes this close are reported as one.
constexpr size_t kChangeGap = 256;
// Marks a cell's value as a code point outside ASCII, and not a byte.
constexpr uint32_t kCodePoint = 1U << 24U;

constexpr bool introduces(uint32_t value) { return value == '%' || value == '\\'; }

// Most percent signs in prose and code start nothing, and a text without escapes needs no copy.
bool can_stay(std::string_view rest, Unescaper::Needs needs) {
  constexpr size_t kLongest = 6;
  const Escape escape = read_escape_unit(rest);
  if (rest.size() < kLongest) return false;
  if (escape.length > 0) {
    if (escape.value < kFirstBeyondAscii) return false;
    return rest[1] == 'u' ? escape.value < needs.first_code_point
                          : needs.first_code_point == kNoCodePoint;
  }
  // One of its digits may be an escape itself. That of "%\n" is not.
  for (size_t at = 1; at < (rest[0] == '%' ? 3 : kLongest); ++at) {
    const char next = at + 1 < rest.size() ? rest[at + 1] : '\\';
    if (rest[at] == '%' || (rest[at] == '\\' && (next == 'u' || next == 'x' || introduces(next)))) {
      return false;
    }
  }
  return true;
}

// The first place from `from` on where an escape may start, with the backslashes before it.
size_t next_escape(ByteFinder& finder, size_t from, Unescaper::Needs needs) {
  const std::string_view text = finder.text();
  size_t at = finder.next(from);
  while (at < text.size() && can_stay(text.substr(at), needs)) at = finder.next(at + 1);
  while (at > from && at < text.size() && text[at - 1] == '\\') --at;
  return at;
}

// The value that a cell holds for an escape that starts with `start`.
uint32_t value_of(Escape escape, std::string_view start) {
  return escape.value >= 0x80 && start[1] == 'u' ? kCodePoint | escape.value : escape.value;
}

}  // namespace

// The work on one piece that has escapes.
class Unescaper::Pass {
 public:
  Pass(Unescaper& stream, std::string_view bytes, Needs needs, Piece& piece)
      : stream_(stream), open_(stream.open_), bytes_(bytes), needs_(needs), piece_(piece) {
    piece.storage.resize(bytes.size() + (kMaxUtf8Bytes * open_.size()));
  }

  void run(ByteFinder& finder, size_t plain, bool flushes) {
    copy_until(plain);
    while (at_ < bytes_.size()) {
      if (stream_.is_in_indent_ && take_indent()) continue;
      if (open_.empty()) {
        if (!introduces(bytes_[at_])) copy_until(next_escape(finder, at_, needs_));
        if (at_ == bytes_.size() || take_simple_escape()) continue;
      }
      const size_t source = position();
      push(static_cast<unsigned char>(bytes_[at_++]), source);
    }
    if (flushes) flush();
    piece_.text = std::string_view(piece_.storage).substr(0, size_);
    stream_.written_ += size_;
  }

 private:
  size_t position() const { return stream_.received_ + at_; }

  void copy_until(size_t end) {
    if (end == at_) return;
    stream_.map_.add(stream_.written_ + size_, position(), {});
    size_ += bytes_.copy(&piece_.storage[size_], end - at_, at_);
    at_ = end;
  }

  bool take_indent() {
    stream_.is_in_indent_ = false;
    if (bytes_[at_] != '+') return false;
    write(' ', Span{0, 1}.shifted(position()), false);
    ++at_;
    stream_.is_in_indent_ = true;
    return true;
  }

  bool take_simple_escape() {
    const std::string_view rest = bytes_.substr(at_);
    const Escape escape = read_escape(rest);
    if (escape.length == 0 || introduces(escape.value)) return false;
    // The finders know that a lone escape sets a token off.
    const bool matters = escape.value > '~' ? needs_.first_code_point != kNoCodePoint
                                            : needs_.spaces || escape.value > ' ';
    write(value_of(escape, rest), Span{0, escape.length}.shifted(position()), matters);
    at_ += escape.length;
    return true;
  }

  // `value` is spelled by the input from `source` to here.
  void push(uint32_t value, size_t source) {
    if (open_.size() == kMaxOpenCells) flush(source);
    if (!open_.empty() && joins(open_.back(), value, source)) {
      const Cell first = open_.back();
      open_.pop_back();
      if (value == '\\') return push(value, first.source);
      return push(kCodePoint | join_surrogates(first.value, value), first.source);
    }
    open_.push_back({value, source});
    if (!introduces(value) && !is_high_surrogate(value ^ kCodePoint)) read_last_escape();
  }

  // Two backslashes are one escape only if they are spelled alike: in \u005c\u0075 they are not.
  bool joins(Cell before, uint32_t value, size_t source) const {
    if (is_high_surrogate(before.value ^ kCodePoint)) return is_low_surrogate(value ^ kCodePoint);
    return before.value == '\\' && value == '\\' && source - before.source == position() - source;
  }

  void read_last_escape() {
    size_t first = open_.size() - 1;
    while (first > 0 && !introduces(open_[first].value)) --first;
    std::array<char, kMaxOpenCells> spelling;
    size_t size = 0;
    for (size_t i = first; i < open_.size(); ++i) {
      spelling[size++] = static_cast<char>(std::min(open_[i].value, 0x7FU));
    }
    const std::string_view text(spelling.data(), size);
    const Escape escape = read_escape_unit(text);
    if (escape.length == 0) return flush();
    if (escape.length > size) return;
    const size_t source = open_[first].source;
    open_.resize(first);
    push(value_of(escape, text), source);
  }

  void flush() { flush(position()); }

  void flush(size_t end) {
    for (size_t i = 0; i < open_.size(); ++i) {
      const Span source{open_[i].source, i + 1 < open_.size() ? open_[i + 1].source : end};
      write(open_[i].value, source, source.size() > 1);
    }
    open_.clear();
  }

  void write(uint32_t value, Span source, bool is_change) {
    const size_t result = stream_.written_ + size_;
    size_t size = 1;
    if (value >= kCodePoint) {
      size = write_utf8(value - kCodePoint, &piece_.storage[size_]);
    } else {
      piece_.storage[size_] = static_cast<char>(value);
    }
    size_ += size;
    // "%0A", or "%5Cn".
    stream_.is_in_indent_ = value == '\n' && (source.size() == 3 || source.size() == 4);
    stream_.map_.add(result, source.begin, {source.size(), size});
    if (!is_change) return;
    std::vector<Span>& changes = piece_.changes;
    if (changes.empty() || result > changes.back().end + kChangeGap) changes.push_back({result, 0});
    changes.back().end = result + size;
  }

  Unescaper& stream_;
  std::vector<Cell>& open_;
  std::string_view bytes_;
  Needs needs_;
  Piece& piece_;
  size_t at_ = 0;
  size_t size_ = 0;
};

void Unescaper::feed(std::string_view bytes, bool flushes, Needs needs, Piece& piece) {
  ByteFinder finder(bytes, needs.every_escape ? ByteClass::kAnyEscape : ByteClass::kTokenEscape);
  const bool is_at_rest = open_.empty() && !is_in_indent_;
  const size_t plain = is_at_rest ? next_escape(finder, 0, needs) : 0;
  if (is_at_rest && plain == bytes.size()) {
    map_.add(written_, received_, {});
    written_ += bytes.size();
    piece.text = bytes;
  } else {
    Pass(*this, bytes, needs, piece).run(finder, plain, flushes);
  }
  received_ += bytes.size();
}

}  // namespace exeat::inspect
