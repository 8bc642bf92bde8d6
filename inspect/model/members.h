#pragma once

#include <cstdint>
#include <string_view>

#include "inspect/model/formats.h"

// Where the providers put text in their events, as one table for all formats.
namespace exeat::inspect::model {

// A kind of object. An array stands for each of its elements.
enum class Node : uint8_t {
  kNone,
  kRoot,
  kBlock,  // A content_block, or a delta that is an object.
  kChoice,
  kChoiceDelta,
  kContentPart,
  kReasoningDetail,
  kAudio,
  kFunctionCall,
  kToolCall,
  kToolInput,
  kEnvelope,
  kCandidate,
  kContent,
  kPart,
  kStreamedCall,
  kPartialArgument,
};

// What a member's value means, unless it is an object. Indexes hold for all text in their object.
enum class Meaning : uint8_t {
  kNone,
  kText,
  kArgument,  // Text that ends here, unless it is said to continue.
  kContinues,
  kItemIndex,
  kPartIndex,  // A number, or true for 1.
  kType,
  kSequenceNumber,
};

struct Member {
  Node parent = Node::kNone;
  std::string_view name;
  Meaning meaning = Meaning::kNone;
  // Parts of an item that have the same channel are one text.
  uint8_t channel = 0;
  Node child = Node::kNone;
  // The format that its presence shows.
  Format shows = Format::kUnknown;
};

// Null for a member that is of no interest.
const Member* find_member(Node parent, std::string_view name);

// These take the value of a Meaning::kType member.
Format format_of_type(std::string_view type);
bool ends_item(std::string_view type);

}  // namespace exeat::inspect::model
