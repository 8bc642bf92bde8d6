#include "gateway/exchange/unpacker.h"

#include <array>

#include "base/ascii.h"

namespace exeat::gateway {

Result<Unpacker> Unpacker::for_body_of(const RequestHead& head) {
  const std::string coding = to_lower(head.fields.joined("content-encoding"));
  Unpacker unpacker;
  if (coding == "gzip" || coding == "x-gzip") {
    unpacker.decoder_ = inspect::make_gzip_decoder();
  } else if (coding == "zstd") {
    unpacker.decoder_ = inspect::make_zstd_decoder();
  } else if (!coding.empty() && coding != "identity") {
    // deflate and br have no signature, so an origin that ignores the header could read the bytes
    // as another request.
    return fail("its content coding is neither gzip nor zstd");
  }
  return unpacker;
}

Result<> Unpacker::feed(std::string_view bytes, const Take& take) {
  if (!decoder_) {
    EXEAT_TRY(take(bytes));
    return {};
  }
  std::array<char, size_t{32} << 10U> output;
  for (bool more = !bytes.empty(); more;) {
    const inspect::Decoder::Step step = decoder_->decode(bytes, output);
    if (!step.failure.empty()) return fail("{}", step.failure);
    bytes.remove_prefix(step.consumed);
    const bool is_wanted = EXEAT_TRY(take({output.data(), step.produced}));
    more = is_wanted && (!bytes.empty() || step.produced == output.size());
  }
  return {};
}

Result<std::string> Unpacker::unpack_whole(std::string_view body, size_t limit) {
  std::string whole;
  EXEAT_TRY(feed(body, [&](std::string_view plain) -> Result<bool> {
    if (whole.size() + plain.size() > limit) {
      return fail("its body unpacks to over the limit of {} MiB", limit >> 20U);
    }
    whole.append(plain);
    return true;
  }));
  if (!body.empty() && (whole.empty() || !decoder_->complete())) {
    return fail("its compressed body holds nothing, or ends too early");
  }
  return whole;
}

Result<> Unpacker::feed(std::string_view bytes, bool last, policy::PushReader& push) {
  EXEAT_TRY(feed(bytes, [&push](std::string_view plain) -> Result<bool> {
    if (Result<> read = push.feed(plain, false); !read) return read.error();
    return !push.is_done();
  }));
  return last && !push.is_done() ? push.feed({}, true) : Result<>();
}

}  // namespace exeat::gateway
