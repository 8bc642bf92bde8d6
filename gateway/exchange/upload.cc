#include "gateway/exchange/upload.h"

namespace exeat::gateway {

void Upload::write(std::string_view bytes) {
  if (capture_ != nullptr) capture_->add(policy::Capture::kRequest, bytes);
  if (origin_ == nullptr) return held_.append(bytes);
  repeatable_ = false;
  bytes_sent_ += bytes.size();
  origin_->send_data(bytes);
}

void Upload::end(const Fields& trailers) {
  ended_ = true;
  trailers_ = trailers;
  if (origin_ != nullptr) origin_->send_end(trailers);
}

void Upload::connect(Stream& origin) {
  origin_ = &origin;
  bytes_sent_ = held_.size();
  origin.send_data(held_.view());
  if (ended_) {
    origin.send_end(trailers_);
  } else if (!held_.empty()) {
    drop_copy();
  }
}

void Upload::reopen(Stream& origin) {
  origin_ = &origin;
  ended_ = false;
}

void Upload::drop_copy() {
  repeatable_ = false;
  held_.clear();
}

}  // namespace exeat::gateway
