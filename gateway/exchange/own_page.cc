#include "gateway/exchange/own_page.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "config/names.h"
#include "gateway/exchange/denial_answer.h"

namespace exeat::gateway {
namespace {

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

}  // namespace

bool is_own_page(const Target& target) {
  return !target.is_tunnel && target.authority.host.text() == config::kOwnHost;
}

void note_for_own_page(const Sandbox& sandbox, const Trail& trail, const Denial& denial) {
  sandbox.denials.add(fmt::format(R"({{"time":"{}","id":"{}","type":"{}","message":{}}})",
                                  format_time(wall_now()), trail.id, name_of(denial.reason),
                                  json_string(whole_message(trail.subject(), denial))));
}

void send_own_page(ClientStream& client, const RequestHead& request, const Sandbox& sandbox) {
  send_document(client, request, {.status = 200}, "application/json",
                fmt::format("{{\"sandbox\":{},\"denials\":[\n{}\n]}}\n", json_string(sandbox.name),
                            fmt::join(sandbox.denials.newest_first(), ",\n")));
}

}  // namespace exeat::gateway
