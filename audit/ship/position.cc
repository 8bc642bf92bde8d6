#include "audit/ship/position.h"

#include "base/json.h"

namespace exeat::audit {

namespace {

std::string path_of(const Log& log, const std::string& sink) {
  return fmt::format("{}/sinks/{}.json", log.folder(), sink);
}

uint64_t read_position(const std::string& path, std::string_view gateway) {
  constexpr size_t kMaxFileBytes = 4096;
  const Result<std::string> text = read_file(path, kMaxFileBytes);
  const Result<json::value> saved = parse_json(text ? *text : "");
  if (!saved || integer_at(*saved, "v") != 1 || view_at(*saved, "gateway") != gateway) return 0;
  return static_cast<uint64_t>(integer_at(*saved, "seq").value_or(0));
}

Result<> write_position(const std::string& path, std::string_view gateway, uint64_t seq) {
  EXEAT_TRY(make_private_folders(parent_folder(path)));
  return replace_file(
      path, json::serialize(json::object{{"v", 1}, {"gateway", gateway}, {"seq", seq}}) + '\n',
      kFileMode);
}

}  // namespace

uint64_t saved_position(const Log& log, const std::string& sink) {
  const uint64_t seq = read_position(path_of(log, sink), log.gateway());
  return seq <= log.synced_seq() ? seq : 0;
}

Result<> save_position(const Log& log, const std::string& sink, uint64_t seq) {
  return write_position(path_of(log, sink), log.gateway(), seq);
}

Result<> rewind_positions(const std::string& folder, const Head& end) {
  for (const std::string& path : paths_in(folder + "/sinks")) {
    if (read_position(path, end.gateway) > end.last.seq) {
      EXEAT_TRY(write_position(path, end.gateway, 0));
    }
  }
  return {};
}

}  // namespace exeat::audit
