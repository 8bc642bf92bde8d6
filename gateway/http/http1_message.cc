#include "gateway/http/http1_message.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/ascii.h"
#include "gateway/http/hop.h"

namespace exeat::gateway {
namespace {

struct Declared {
  std::optional<uint64_t> length;
  bool chunked = false;
};

// Refuses every head whose length two parsers could read differently.
Result<Declared, Violation> take_framing(Http1Head& raw) {
  const std::optional<uint64_t> length = EXEAT_TRY(take_content_length(raw.fields));
  const std::optional<std::string_view> coding = raw.fields.find("transfer-encoding");
  if (!coding) return Declared{length};
  if (length) return Violation{.detail = "there are both Content-Length and Transfer-Encoding"};
  if (raw.is_http10 || raw.fields.count("transfer-encoding") > 1 ||
      !equals_ignoring_case(*coding, "chunked")) {
    return Violation{.detail = "Transfer-Encoding is not just `chunked` on HTTP/1.1"};
  }
  return Declared{.chunked = true};
}

Result<void, Violation> split_absolute_target(std::string_view url, RequestHead& head) {
  if (starts_with_ignoring_case(url, "http://")) head.scheme = Scheme::kHttp;
  if (starts_with_ignoring_case(url, "https://")) head.scheme = Scheme::kHttps;
  if (!head.scheme) return Violation{.detail = "the target is neither a path nor an HTTP URL"};
  url.remove_prefix(url.find('/') + 2);
  head.authority = url.substr(0, url.find_first_of("/?"));
  if (head.authority.empty()) return Violation{.detail = "the URL has no host"};
  url.remove_prefix(head.authority.size());
  if (!url.starts_with('/')) head.target = '/';
  head.target += url;
  return {};
}

// HTTP/2 has no reason phrases, and some HTTP/1.1 clients need one. Others show it to people.
std::string_view usual_reason(uint16_t status) {
  switch (status) {
    case 200: return "OK";
    case 201: return "Created";
    case 202: return "Accepted";
    case 204: return "No Content";
    case 206: return "Partial Content";
    case 301: return "Moved Permanently";
    case 302: return "Found";
    case 304: return "Not Modified";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 409: return "Conflict";
    case 413: return "Content Too Large";
    case 429: return "Too Many Requests";
    case 500: return "Internal Server Error";
    case 502: return "Bad Gateway";
    case 503: return "Service Unavailable";
    default: break;
  }
  constexpr auto kClasses = std::to_array<std::string_view>(
      {"Informational", "Successful", "Redirection", "Client Error", "Server Error"});
  return kClasses[std::clamp<size_t>(status / 100, 1, kClasses.size()) - 1];
}

class Digits {
 public:
  explicit Digits(uint64_t number, int base = 10)
      : size_(std::to_chars(text_.begin(), text_.end(), number, base).ptr - text_.begin()) {}
  std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 20> text_{};
  size_t size_;
};

}  // namespace

Result<RequestHead, Violation> read_request(Http1Head raw) {
  const Declared declared = EXEAT_TRY(take_framing(raw));
  RequestHead head{.method = std::string(raw.method),
                   .fields = std::move(raw.fields),
                   .body = {declared.chunked || declared.length.value_or(0) > 0, declared.length}};
  if (raw.method == "CONNECT") {
    if (head.body.follows) return Violation{.detail = "a CONNECT request has a body"};
    head.authority = std::move(raw.text);
  } else if (raw.text.starts_with('/')) {
    head.target = std::move(raw.text);
  } else {
    EXEAT_TRY(split_absolute_target(raw.text, head));
  }
  EXEAT_TRY(take_host(head));
  if (!raw.is_http10 && head.fields.lists("connection", "upgrade")) {
    head.upgrade = head.fields.joined("upgrade");
  }
  drop_connection_fields(head.fields);
  return head;
}

Result<FramedResponse, Violation> read_response(Http1Head raw, bool answers_head) {
  if (raw.status < 100) return Violation{.detail = "the status is below 100"};
  const bool switches = raw.status == kSwitchingProtocols;
  std::string upgrade = switches ? raw.fields.joined("upgrade") : "";
  Declared declared = EXEAT_TRY(take_framing(raw));
  drop_connection_fields(raw.fields);
  Framing framing = Framing::kUntilClose;
  if (declared.chunked) framing = Framing::kChunked;
  if (declared.length) framing = Framing::kLength;
  if (declared.length == 0 || !may_have_body(answers_head, raw.status)) framing = Framing::kNone;
  if (switches) {
    framing = Framing::kUntilClose;
    declared = {};
  }
  if (!is_field_value(raw.text)) raw.text.clear();
  return FramedResponse{{.status = raw.status,
                         .reason = std::move(raw.text),
                         .fields = std::move(raw.fields),
                         .body = {framing != Framing::kNone, declared.length},
                         .upgrade = std::move(upgrade)},
                        framing};
}

void Http1Writer::request(const RequestHead& head, std::span<const SecretField> secrets,
                          std::string_view connection) {
  wire_.write(head.method);
  wire_.write(" ");
  wire_.write(target_to_send(head, secrets));
  wire_.write(" HTTP/1.1\r\nHost: ");
  wire_.write(head.authority);
  wire_.write("\r\n");
  wire_.write(head.fields.lines());
  for (const SecretField& secret : secrets) {
    if (secret.name != SecretField::kTarget) field(secret.name, secret.value.reveal());
  }
  connection_fields(connection, head.upgrade);
  Framing framing = Framing::kNone;
  if (head.body.follows) framing = head.body.length ? Framing::kLength : Framing::kChunked;
  end_head(head.body, framing);
}

void Http1Writer::response(const ResponseHead& head, Framing framing, std::string_view connection) {
  wire_.write("HTTP/1.1 ");
  wire_.write(Digits(head.status).view());
  wire_.write(" ");
  wire_.write(head.reason.empty() ? usual_reason(head.status) : head.reason);
  wire_.write("\r\n");
  wire_.write(head.fields.lines());
  connection_fields(connection, head.upgrade);
  end_head(head.body, framing);
}

void Http1Writer::connection_fields(std::string_view connection, std::string_view upgrade) {
  if (!upgrade.empty()) {
    field("Upgrade", upgrade);
    connection = "Upgrade";
  }
  if (!connection.empty()) field("Connection", connection);
}

void Http1Writer::relay_bytes() {
  framing_ = Framing::kUntilClose;
  relays_bytes_ = true;
}

void Http1Writer::field(std::string_view name, std::string_view value) {
  wire_.write(name);
  wire_.write(": ");
  wire_.write(value);
  wire_.write("\r\n");
}

void Http1Writer::end_head(const Body& body, Framing framing) {
  framing_ = framing;
  if (body.length) field("Content-Length", Digits(*body.length).view());
  wire_.write(framing == Framing::kChunked ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n");
}

void Http1Writer::data(std::string_view bytes) {
  if (bytes.empty() || framing_ == Framing::kNone) return;
  if (framing_ != Framing::kChunked) return wire_.write(bytes);
  wire_.write(Digits(bytes.size(), 16).view());
  wire_.write("\r\n");
  wire_.write(bytes);
  wire_.write("\r\n");
}

void Http1Writer::end(const Fields& trailers) {
  if (relays_bytes_) return wire_.end_output();
  if (framing_ != Framing::kChunked) return;
  wire_.write("0\r\n");
  wire_.write(trailers.lines());
  wire_.write("\r\n");
}

}  // namespace exeat::gateway
