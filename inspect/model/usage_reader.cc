#include "inspect/model/usage_reader.h"

#include <boost/json/stream_parser.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "inspect/coded_scanner.h"

namespace exeat::inspect::model {
namespace {

constexpr std::string_view kName = "\"usage";
// Some ten times the largest that a provider sends.
constexpr size_t kMaxReportBytes = 8192;

uint64_t sum_of(const json::value& report, std::initializer_list<std::string_view> keys) {
  constexpr int64_t kMost = int64_t{1} << 40U;
  uint64_t sum = 0;
  for (const std::string_view key : keys) {
    sum += std::clamp<int64_t>(integer_at(report, key).value_or(0), 0, kMost);
  }
  return sum;
}

// Anthropic and OpenAI's Responses; OpenAI's completions; Gemini's two; Bedrock's Converse.
uint64_t input_in(const json::value& report) {
  return std::max(
      {sum_of(report, {"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"}),
       sum_of(report, {"prompt_tokens"}),
       sum_of(report, {"promptTokenCount", "toolUsePromptTokenCount"}),
       sum_of(report, {"total_input_tokens"}),
       sum_of(report, {"inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"})});
}

uint64_t output_in(const json::value& report, uint64_t input) {
  const uint64_t total =
      std::max({sum_of(report, {"total_tokens"}), sum_of(report, {"totalTokenCount"}), input});
  return std::max({sum_of(report, {"output_tokens"}), sum_of(report, {"completion_tokens"}),
                   sum_of(report, {"candidatesTokenCount", "thoughtsTokenCount"}),
                   sum_of(report, {"total_output_tokens"}), sum_of(report, {"outputTokens"}),
                   total - input});
}

}  // namespace

UsageReader::UsageReader(std::string_view content_encoding, Reports reports) : reports_(reports) {
  const std::optional<std::vector<MakeDecoder>> makers = decoders_for(content_encoding);
  is_readable_ = makers.has_value();
  for (const MakeDecoder make : makers.value_or(std::vector<MakeDecoder>())) {
    decoders_.push_back(make());
  }
}

UsageReader::~UsageReader() = default;

void UsageReader::feed(std::string_view bytes) { decode(0, bytes); }

void UsageReader::decode(size_t depth, std::string_view bytes) {
  if (depth == decoders_.size()) return read(bytes);
  std::array<char, 8192> output;
  for (bool more = !bytes.empty(); more && is_readable_;) {
    const Decoder::Step step = decoders_[depth]->decode(bytes, output);
    bytes.remove_prefix(step.consumed);
    decode(depth + 1, {output.data(), step.produced});
    if (!step.failure.empty()) is_readable_ = false;
    more = !bytes.empty() || step.produced == output.size();
  }
}

void UsageReader::read(std::string_view text) {
  bytes_ += text.size();
  for (const char c : text) {
    if (std::exchange(last_byte_, c) == '\n' && c == 'd') ++events_;  // As in "data:".
  }
  tail_ += text;
  size_t at = tail_.find(kName);
  while (at != kNowhere &&
         ((at > 0 && tail_[at - 1] == '\\') || read_report(std::string_view(tail_).substr(at)))) {
    at = tail_.find(kName, at + 1);
  }
  // With the byte before, which may escape the quote.
  const size_t kept = at != kNowhere ? tail_.size() - at + 1 : kName.size();
  tail_.erase(0, tail_.size() - std::min(kept, tail_.size()));
  // All that is left of a name that has been dealt with must not be read as a new one.
  if (at == kNowhere && tail_ == kName) tail_.clear();
}

bool UsageReader::read_report(std::string_view rest) {
  const bool can_wait = rest.size() < kMaxReportBytes;
  rest = rest.substr(1, kMaxReportBytes);
  if (rest.find('"') == kNowhere) return !can_wait;
  const std::string_view name = take_until(rest, '"');
  if (name != "usage" && name != "usageMetadata") return true;
  const size_t start = rest.find_first_not_of(": \t\r\n");
  if (start == kNowhere) return !can_wait;
  if (rest[start] != '{') return true;

  json::stream_parser parser;
  boost::system::error_code error;
  parser.write_some(rest.substr(start), error);
  if (!parser.done()) return error.failed() || !can_wait;
  const json::value report = parser.release();
  const uint64_t input = input_in(report);
  const uint64_t output = output_in(report, input);
  const bool adds_up = reports_ == Reports::kEachItsOwn;
  input_ = adds_up ? input_ + input : std::max(input_, input);
  output_ = adds_up ? output_ + output : std::max(output_, output);
  return true;
}

bool fetches_an_answer(std::string_view path) {
  const std::string plain = to_lower(percent_decode(path));
  return plain.find("/responses/") != kNowhere || plain.find("/interactions/") != kNowhere;
}

bool asks_a_model(std::string_view path) {
  const std::string plain = to_lower(percent_decode(path));
  const auto has = [&plain](std::string_view part) { return plain.find(part) != kNowhere; };
  constexpr auto kParts = std::to_array<std::string_view>(
      {"v1/messages", "/completions", "v1/responses", "v1/embeddings", "generatecontent",
       "rawpredict", "/converse", "/invoke-with-response-stream"});
  const bool is_free = plain.ends_with("/count_tokens") || plain.ends_with("/input_tokens") ||
                       plain.ends_with("/cancel");
  return !is_free && std::ranges::any_of(kParts, has);
}

}  // namespace exeat::inspect::model
