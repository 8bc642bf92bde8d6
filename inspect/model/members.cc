#include "inspect/model/members.h"

#include <algorithm>
#include <array>

namespace exeat::inspect::model {
namespace {

using enum Meaning;
using N = Node;

enum Channel : uint8_t {
  kAnswer,
  kThinking,
  kOtherThinking,  // Some servers send the same reasoning under several names.
  kThinkingDetail,
  kRefusal,
  kTranscript,
  kArguments,
  kOldArguments,
  kErrorOutput,
};

constexpr Member object(Node parent, std::string_view name, Node child,
                        Format shows = Format::kUnknown) {
  return {.parent = parent, .name = name, .child = child, .shows = shows};
}

// In the order of Node.
constexpr auto kMembers = std::to_array<Member>({
    {N::kRoot, "type", kType},
    {N::kRoot, "object", kType},
    {N::kRoot, "event_type", kType},
    // Anthropic and Interactions, where delta is an object; Responses, where it is mostly a string.
    {N::kRoot, "delta", kText, kAnswer, N::kBlock},
    {N::kRoot, "index", kItemIndex},
    object(N::kRoot, "content_block", N::kBlock),
    {N::kRoot, "output_index", kItemIndex},
    {N::kRoot, "content_index", kPartIndex},
    {N::kRoot, "summary_index", kPartIndex},
    {N::kRoot, "command_index", kPartIndex},
    {N::kRoot, "sequence_number", kSequenceNumber},
    object(N::kRoot, "choices", N::kChoice),
    object(N::kRoot, "candidates", N::kCandidate),
    object(N::kRoot, "response", N::kEnvelope),
    {N::kBlock, "text", kText, kAnswer},
    {N::kBlock, "thinking", kText, kThinking},
    {N::kBlock, "partial_json", kText, kArguments},
    {N::kBlock, "arguments", kText, kArguments},
    {N::kBlock, "content", kText, kAnswer, N::kContentPart},
    {N::kBlock, "stdout", kText, kAnswer},
    {N::kBlock, "stderr", kText, kErrorOutput},

    // Completions, with the additions of other servers.
    {N::kChoice, "index", kItemIndex},
    object(N::kChoice, "delta", N::kChoiceDelta, Format::kCompletions),
    {N::kChoice, "text", kText, kAnswer, N::kNone, Format::kCompletions},
    {N::kChoiceDelta, "content", kText, kAnswer, N::kContentPart},
    {N::kChoiceDelta, "refusal", kText, kRefusal},
    {N::kChoiceDelta, "reasoning", kText, kThinking},
    {N::kChoiceDelta, "reasoning_content", kText, kOtherThinking},
    object(N::kChoiceDelta, "reasoning_details", N::kReasoningDetail),
    object(N::kChoiceDelta, "audio", N::kAudio),
    object(N::kChoiceDelta, "function_call", N::kFunctionCall),
    object(N::kChoiceDelta, "tool_calls", N::kToolCall),
    {N::kContentPart, "text", kText, kAnswer},
    object(N::kContentPart, "thinking", N::kReasoningDetail),
    {N::kReasoningDetail, "text", kText, kThinkingDetail},
    {N::kReasoningDetail, "summary", kText, kThinkingDetail},
    {N::kAudio, "transcript", kText, kTranscript},
    {N::kFunctionCall, "arguments", kText, kOldArguments},
    {N::kToolCall, "index", kPartIndex},
    object(N::kToolCall, "function", N::kToolInput),
    object(N::kToolCall, "custom", N::kToolInput),
    {N::kToolInput, "arguments", kText, kArguments},
    {N::kToolInput, "input", kText, kArguments},

    // Gemini. Code Assist wraps each event in an envelope.
    object(N::kEnvelope, "candidates", N::kCandidate),
    {N::kCandidate, "index", kItemIndex},
    object(N::kCandidate, "content", N::kContent, Format::kGemini),
    object(N::kContent, "parts", N::kPart),
    {N::kPart, "text", kText, kAnswer},
    {N::kPart, "thought", kPartIndex},
    object(N::kPart, "functionCall", N::kStreamedCall),
    object(N::kStreamedCall, "partialArgs", N::kPartialArgument),
    {N::kPartialArgument, "stringValue", kArgument, kArguments},
    {N::kPartialArgument, "willContinue", kContinues},
});
static_assert(std::ranges::is_sorted(kMembers, {}, &Member::parent));

// Where each node's members start, and then their end.
constexpr auto kStarts = [] {
  std::array<size_t, static_cast<size_t>(kMembers.back().parent) + 2> starts{};
  for (size_t node = 0; node < starts.size(); ++node) {
    starts[node] =
        std::ranges::lower_bound(kMembers, static_cast<Node>(node), {}, &Member::parent) -
        kMembers.begin();
  }
  return starts;
}();

}  // namespace

const Member* find_member(Node parent, std::string_view name) {
  const auto node = static_cast<size_t>(parent);
  for (size_t i = kStarts[node]; i < kStarts[node + 1]; ++i) {
    const Member& member = kMembers[i];
    if (member.name.size() == name.size() && member.name[0] == name[0] && member.name == name) {
      return &member;
    }
  }
  return nullptr;
}

Format format_of_type(std::string_view type) {
  if (type.starts_with("content_block_") || type == "message_start") return Format::kAnthropic;
  if (type.starts_with("response.")) return Format::kResponses;
  if (type == "chat.completion.chunk" || type == "text_completion") return Format::kCompletions;
  if (type == "interaction.created" || type == "step.delta") return Format::kInteractions;
  return Format::kUnknown;
}

// A finish reason would not do for choices and candidates: some servers send one in every event.
bool ends_item(std::string_view type) {
  return type == "content_block_stop" || type == "response.output_item.done" || type == "step.stop";
}

}  // namespace exeat::inspect::model
