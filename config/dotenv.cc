#include "config/dotenv.h"

#include <algorithm>

#include "base/ascii.h"
#include "config/source_text.h"

namespace exeat::config {
namespace {

constexpr std::string_view kSpaces = " \t";

bool is_name_byte(char c) { return is_alnum(c) || c == '_' || c == '.' || c == '-'; }

bool is_usual_name(std::string_view text) {
  const auto is_allowed = [](char c) { return is_upper(c) || is_digit(c) || c == '_'; };
  return !text.empty() && is_upper(text.front()) && std::ranges::all_of(text, is_allowed);
}

// No other line without a name may be passed over, since it could be the rest of a value.
bool sets_nothing(std::string_view line) {
  line = trim(line);
  if (line.starts_with("set -") || line.starts_with("set +")) return true;
  return is_usual_name(line.starts_with("export ") ? trim(line.substr(line.find(' '))) : line);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Result<std::vector<Variable>> parse() && {
    while (!(rest_ = after(rest_, " \t\n")).empty()) {
      if (rest_.starts_with('#') || sets_nothing(rest_.substr(0, rest_.find('\n')))) {
        take_until(rest_, '\n');
        continue;
      }
      const size_t line = 1 + std::count(text_.begin(), rest_.begin(), '\n');
      if (const Result<> read = read_variable(line); !read) {
        return fail("{}: {}", line, read.error().message);
      }
    }
    return std::move(variables_);
  }

 private:
  static std::string_view after(std::string_view text, std::string_view skipped) {
    return text.substr(std::min(text.find_first_not_of(skipped), text.size()));
  }

  bool consume(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  Result<> read_variable(size_t line) {
    if (consume("export ") || consume("export\t")) rest_ = after(rest_, kSpaces);
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, is_name_byte));
    rest_ = after(rest_.substr(name.size()), kSpaces);
    if (name.empty() || !(consume("=") || consume(": "))) {
      return fail("this is not NAME=VALUE; put a value of several lines in double quotes");
    }
    std::string value;
    value.reserve(rest_.size());  // Growing would leave copies behind.
    fault_.clear();
    const std::string_view start = after(rest_, kSpaces);
    if (start.starts_with('"') || start.starts_with('\'') || start.starts_with('`')) {
      rest_ = start;
      EXEAT_TRY(read_quoted(value));
    } else {
      read_bare(value);
    }
    Variable variable{std::string(name), Secret::take(std::move(value)), line, fault_};
    std::erase_if(variables_, [&](const Variable& earlier) { return earlier.name == name; });
    variables_.push_back(std::move(variable));
    return {};
  }

  void read_bare(std::string& value) {
    std::string_view text = take_until(rest_, '\n');
    text = trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
    if (text.starts_with("\u201c") || text.starts_with("\u2018")) {
      fault_ = "it is in curly quotes; use straight ones";
    }
    if (text.starts_with("\u00a0") || text.ends_with("\u00a0")) {
      fault_ = "it has a no-break space at one end; remove that";
    }
    while (!text.empty()) add_next(text, value);
  }

  Result<> read_quoted(std::string& value) {
    const std::string quote(1, rest_.front());
    consume(quote);
    if (quote == "`") fault_ = "it is in backticks, which a shell would run; use quotes";
    while (!consume(quote)) {
      if (rest_.empty()) return fail("a quote is never closed; close it");
      if (quote != "\"") {
        value += rest_.front();
        rest_.remove_prefix(1);
      } else if (!read_escape(value)) {
        add_next(rest_, value);
      }
    }
    const std::string_view tail = after(take_until(rest_, '\n'), " \t;");
    if (tail.empty() || tail.starts_with('#')) return {};
    return fail(
        "text follows the closing quote; put a value that has double quotes in single ones");
  }

  // Any other backslash stays, as in a Windows path.
  bool read_escape(std::string& value) {
    constexpr std::string_view kWritten = "nrt\"\\$";
    constexpr std::string_view kMeant = "\n\r\t\"\\$";
    const size_t which =
        rest_.size() > 1 && rest_[0] == '\\' ? kWritten.find(rest_[1]) : std::string_view::npos;
    if (which == std::string_view::npos) return false;
    value += kMeant[which];
    rest_.remove_prefix(2);
    return true;
  }

  const Variable* find(std::string_view name) const {
    const auto found = std::ranges::find(variables_, name, &Variable::name);
    return found == variables_.end() ? nullptr : &*found;
  }

  // A byte, or a reference. A bare $ is common in passwords, so it stays unless it could be one.
  void add_next(std::string_view& text, std::string& value) {
    if (text.starts_with("${")) {
      const std::string_view name = text.substr(2, text.find('}') - 2);
      if (const Variable* const earlier = find(name);
          earlier != nullptr && text.size() > name.size() + 2) {
        value += earlier->value.reveal();
        if (fault_.empty()) fault_ = earlier->fault;
        return text.remove_prefix(name.size() + 3);
      }
      fault_ =
          "it has a ${...} that no earlier line sets; write the value out, or put it in single "
          "quotes";
    } else if (text.starts_with("$(")) {
      fault_ =
          "it has a $(...), which a shell would run; write the value out, or put it in single "
          "quotes";
    } else if (text.starts_with('$')) {
      const auto* const end = std::find_if(text.begin() + 1, text.end(),
                                           [](char c) { return !is_alnum(c) && c != '_'; });
      const std::string_view name(text.begin() + 1, end);
      const bool is_all =
          value.empty() && is_usual_name(name) && (end == text.end() || *end == '"');
      if (is_all || find(name) != nullptr) {
        fault_ =
            "it has a $NAME, which only some programs replace; write ${NAME}, or put it in single "
            "quotes";
      }
    }
    value += text.front();
    text.remove_prefix(1);
  }

  std::string_view text_;
  std::string_view rest_;
  std::string fault_;
  std::vector<Variable> variables_;
};

}  // namespace

Result<std::vector<Variable>> parse_dotenv(std::string_view bytes) {
  const Secret text = Secret::take(EXEAT_TRY(plain_text(bytes)));
  return Parser(text.reveal()).parse();
}

}  // namespace exeat::config
