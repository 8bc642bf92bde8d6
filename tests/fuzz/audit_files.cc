// The log as `audit verify`, `log` and a starting gateway read it.
#include <filesystem>

#include "audit/files.h"
#include "audit/find/index.h"
#include "audit/find/search.h"
#include "audit/log.h"
#include "audit/proof/verify.h"
#include "audit/segment_reader.h"
#include "tests/fuzz/target.h"

namespace exeat::fuzz {
namespace {

// The files of a short log that was signed and closed.
struct SoundLog {
  SoundLog() {
    const std::string folder = scratch_path("sound");
    const std::unique_ptr<audit::Log> log = must(audit::Log::open(folder, {signer, true}, {}));
    audit::Batch batch;
    batch.add("request").text("id", "r1").text("host", "a.test").text("decision", "allow");
    batch.add("result").text("id", "r1").number("status", 200);
    must(log->append(batch));
    must(log->close());
    segment = must(read_file(audit::segment_at(folder, 1).path, SIZE_MAX));
    head = must(read_file(audit::head_path(folder), SIZE_MAX));
  }

  std::shared_ptr<const Signer> signer = must(make_signer(Secret(std::string(kSeedBytes, 'k'))));
  std::string segment;
  std::string head;
};

// Each part says where to cut, how much, and what goes there.
std::string edited(std::string text, const std::vector<Input>& edits) {
  for (Input edit : edits) {
    const size_t high = edit.choose(256);
    const size_t at = ((high * 256) + edit.choose(256)) % (text.size() + 1);
    const size_t size = edit.choose(256);
    text.replace(at, size, edit.rest());
  }
  return text;
}

void put_file(const std::string& path, std::string_view bytes) {
  std::filesystem::create_directories(parent_folder(path));
  scratch_file(path.substr(scratch_path("").size()), bytes);
}

void look_through(const std::string& folder, const std::string& segment) {
  for (const audit::Query& query : {audit::Query{},
                                    {.host = "a.test", .decision = "allow"},
                                    {.since = WallTime(), .user = "u"}}) {
    static_cast<void>(audit::search(folder, query, [](std::string_view) { return Result<>(); }));
  }
  if (const auto reader = audit::SegmentReader::open(segment)) {
    static_cast<void>(audit::Index::build(reader->file()));
    static_cast<void>(reader->tail());
  }
}

}  // namespace

void audit_files(Input input) {
  enum class Kind : uint8_t { kEdited, kEditedHead, kSegment, kPacked, kIndex };
  static const SoundLog kLog;
  const auto kind = static_cast<Kind>(input.choose(5));
  const std::string folder = scratch_path("audit");
  std::filesystem::remove_all(folder);
  const std::string path = audit::segment_at(folder, 1).path +
                           std::string(kind == Kind::kPacked ? audit::kPackedSuffix : "");
  std::string segment = kind == Kind::kEdited ? edited(kLog.segment, input.parts()) : kLog.segment;
  if (kind == Kind::kSegment || kind == Kind::kPacked) segment = input.rest();
  put_file(path, segment);
  put_file(audit::head_path(folder),
           kind == Kind::kEditedHead ? edited(kLog.head, input.parts()) : kLog.head);
  if (kind == Kind::kIndex) put_file(audit::index_path(folder, 1), input.rest());

  const Result<audit::Verdict> verdict = audit::verify(folder, {{kLog.signer->public_key()}});
  if (verdict && verdict->fault) audit::describe(*verdict->fault);
  if (verdict && !verdict->fault) {
    audit::describe_sound(*verdict);
    require(segment.starts_with(kLog.segment), "a changed log was found sound");
  }
  if (kind == Kind::kSegment) static_cast<void>(audit::verify(path));  // As a bundle.
  look_through(folder, path);
  static_cast<void>(audit::resume(folder, {kLog.signer}));
}

}  // namespace exeat::fuzz
