#include "admin/job.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/text.h"

namespace exeat::admin {
namespace {

using Output = Delegation::Output;
using Stream = Child::Stream;

constexpr size_t kMaxOutputBytes = size_t{256} << 20U;
constexpr size_t kMaxErrorBytes = size_t{64} << 10U;

std::vector<std::string> messages_in(std::string_view errors) {
  constexpr std::string_view kPrefix = "exeat: ";
  std::vector<std::string> messages;
  while (!errors.empty()) {
    const std::string_view line = trim(take_until(errors, '\n'));
    if (!line.empty()) {
      messages.push_back(printable(line.substr(line.starts_with(kPrefix) ? kPrefix.size() : 0)));
    }
  }
  return messages;
}

}  // namespace

std::string last_message(std::string_view errors) {
  const std::vector<std::string> messages = messages_in(errors);
  if (messages.empty()) return "exeat failed, and did not say why";
  return messages.back().substr(0, messages.back().find("; see `exeat"));
}

void Job::start(gateway::EventLoop& loop, const Self& self) {
  const auto refuse = [this](const Answer& answer) {
    finish([&](Connection& connection) { connection.answer(answer); });
  };
  if (const std::string& field = command_.unfit_field; !field.empty()) {
    return refuse(Answer::error(400,
                                fmt::format("`{}` is empty, starts with a dash, or has a zero byte "
                                            "or a name with = in it; write it without",
                                            field),
                                field));
  }
  auto child =
      Child::start(loop, self, command_.arguments, command_.input.reveal(),
                   {std::bind_front(&Job::on_bytes, this), std::bind_front(&Job::on_exit, this)});
  command_.input = {};
  if (!child) {
    return refuse(Answer::error(400, child.error().message,
                                command_.output == Output::kCommand ? "command" : ""));
  }
  child_ = std::move(*child);
  if (command_.output == Output::kRecords) begin_stream();
}

void Job::begin_stream() {
  Connection* const connection = connection_.get();
  if (std::exchange(is_streaming_, true) || connection == nullptr) return;
  connection->begin_stream(command_.output == Output::kBytes || command_.output == Output::kPage
                               ? "application/octet-stream"
                               : "application/x-ndjson");
}

void Job::send(std::string_view bytes) {
  begin_stream();
  Connection* const connection = connection_.get();
  if (connection != nullptr && !connection->write_piece(bytes)) child_->set_paused(true);
}

void Job::resume() {
  if (child_) child_->set_paused(false);
}

void Job::on_bytes(Stream stream, std::string_view bytes) {
  const Output output = command_.output;
  if (stream == Stream::kReport) {
    report_ += bytes;
    begin_stream();
  } else if (output == Output::kCommand && is_streaming_) {
    send(fmt::format("{{\"type\":\"{}\",\"data\":\"{}\"}}\n",
                     stream == Stream::kOutput ? "stdout" : "stderr", to_base64(bytes)));
  } else if (stream == Stream::kErrors) {
    errors_ += bytes;
    errors_.erase(0, errors_.size() - std::min(errors_.size(), kMaxErrorBytes));
  } else if (output == Output::kBytes || output == Output::kPage || output == Output::kRecords) {
    send(bytes);
  } else if (output_.size() < kMaxOutputBytes) {
    output_ += bytes;
  }
}

Answer Job::answer_for(int status) {
  if (status == 0 && command_.output == Output::kBytes) return {.type = "application/octet-stream"};
  Result<json::value> printed = parse_json(output_);
  if (printed && (status == 0 || (status == 1 && command_.output == Output::kVerdict))) {
    const std::vector<std::string> notes = messages_in(errors_);
    if (printed->is_object() && !notes.empty()) {
      printed->get_object().emplace("notes", as_texts(notes));
    }
    return {200, std::move(*printed)};
  }
  const std::string message = last_message(errors_);
  constexpr int kLastUnsignalled = 128;
  return Answer::error(status > 0 && status <= kLastUnsignalled ? 400 : 500, message,
                       command_.field_in(message));
}

void Job::on_exit(int status) {
  if (!is_streaming_) {
    return finish([&](Connection& connection) { connection.answer(answer_for(status)); });
  }
  bool is_whole = status == 0 || (status == 1 && command_.output == Output::kPage);
  if (command_.output == Output::kCommand) {
    std::string_view reason = report_;
    take_until(reason, '\n');
    reason = trim(reason);
    send(
        json::serialize(json::object{
            {"type", "exit"}, {"status", status}, {"reason", reason.empty() ? "failed" : reason}}) +
        '\n');
    is_whole = true;
  }
  finish([is_whole](Connection& connection) { connection.end_stream(is_whole); });
}

void Job::abandon() {
  if (command_.output == Output::kJson || command_.output == Output::kVerdict) return;
  child_.reset();
  finish({});
}

void Job::finish(const std::function<void(Connection&)>& last_words) {
  handles_.invalidate();
  if (Connection* const connection = connection_.get()) last_words(*connection);
  jobs_.retire(*this);
}

}  // namespace exeat::admin
