#include "audit/ship/position.h"

#include "base/json.h"

namespace exeat::audit {

namespace {

std::string path_of(const Log& log, const std::string& sink) {
  return fmt::format("{}/sinks/{}.json", log.folder(), sink);
}

}  // namespace

uint64_t saved_position(const Log& log, const std::string& sink) {
  constexpr size_t kMaxFileBytes = 4096;
  const Result<std::string> text = read_file(path_of(log, sink), kMaxFileBytes);
  const Result<json::value> saved = parse_json(text ? *text : "");
  if (!saved || integer_at(*saved, "v") != 1 || view_at(*saved, "gateway") != log.gateway())
    return 0;
  const auto seq = static_cast<uint64_t>(integer_at(*saved, "seq").value_or(0));
  // It is past the end if the log was restored from an older copy.
  return seq <= log.synced_seq() ? seq : 0;
}

Result<> save_position(const Log& log, const std::string& sink, uint64_t seq) {
  const std::string path = path_of(log, sink);
  EXEAT_TRY(make_private_folders(parent_folder(path)));
  return replace_file(
      path,
      json::serialize(json::object{{"v", 1}, {"gateway", log.gateway()}, {"seq", seq}}) + '\n',
      kFileMode);
}

}  // namespace exeat::audit
