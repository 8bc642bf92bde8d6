#include "inspect/vectorscan.h"

#ifdef EXEAT_HAVE_VECTORSCAN

#include <hs.h>

#include <atomic>
#include <limits>
#include <utility>

namespace exeat::inspect {
namespace {

using Database = std::unique_ptr<hs_database_t, decltype(&hs_free_database)>;

// Reporting a match costs Vectorscan as much as scanning a hundred bytes.
constexpr size_t kFewMatches = 32;
constexpr size_t kBytesPerMatch = 48;

// One thread's working memory, grown to fit each database that the thread meets.
class Scratch : Pinned {
 public:
  ~Scratch() { hs_free_scratch(scratch_); }

  // Null if there is no memory for it.
  hs_scratch_t* fitting(const hs_database_t& database, size_t serial) {
    if (serial < fits_.size() && fits_[serial]) return scratch_;
    if (hs_alloc_scratch(&database, &scratch_) != HS_SUCCESS) {
      fits_.clear();
      return nullptr;
    }
    if (serial >= fits_.size()) fits_.resize(serial + 1);
    fits_[serial] = true;
    return scratch_;
  }

 private:
  hs_scratch_t* scratch_ = nullptr;
  std::vector<bool> fits_;  // Asking Vectorscan would checksum the database each time.
};

int on_match(unsigned id, unsigned long long /*from*/, unsigned long long end, unsigned /*flags*/,
             void* context) noexcept {
  auto& candidates = *static_cast<std::vector<Candidate>*>(context);
  candidates.push_back({id, static_cast<size_t>(end)});
  return candidates.size() > kFewMatches + (end / kBytesPerMatch) ? 1 : 0;
}

class Compiled final : public Vectorscan {
 public:
  explicit Compiled(Database database) : database_(std::move(database)) {}

  bool scan(std::string_view text, std::vector<Candidate>& candidates) const override {
    const size_t earlier = candidates.size();
    thread_local Scratch own;
    hs_scratch_t* const scratch = own.fitting(*database_, serial_);
    if (scratch != nullptr && text.size() <= std::numeric_limits<unsigned>::max() &&
        hs_scan(database_.get(), text.data(), static_cast<unsigned>(text.size()), 0, scratch,
                on_match, &candidates) == HS_SUCCESS) {
      return true;
    }
    candidates.resize(earlier);
    return false;
  }

 private:
  static size_t next_serial() {
    static std::atomic<size_t> count = 0;
    return count++;
  }

  Database database_;
  size_t serial_ = next_serial();
};

struct Attempt {
  std::unique_ptr<Vectorscan> compiled;
  // The index of the expression at fault; negative if no single one is.
  int culprit = -1;
};

Attempt try_compile(const std::vector<Expression>& expressions, unsigned flag) {
  std::vector<const char*> texts;
  std::vector<unsigned> ids;
  for (const Expression& expression : expressions) {
    texts.push_back(expression.text.c_str());
    ids.push_back(static_cast<unsigned>(expression.id));
  }
  const std::vector<unsigned> flags(texts.size(), flag);
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  if (hs_compile_multi(texts.data(), flags.data(), ids.data(), static_cast<unsigned>(ids.size()),
                       HS_MODE_BLOCK, nullptr, &database, &error) == HS_SUCCESS) {
    return {std::make_unique<Compiled>(Database(database, hs_free_database))};
  }
  const int culprit = error != nullptr ? error->expression : -1;
  hs_free_compile_error(error);
  return {nullptr, culprit};
}

}  // namespace

std::unique_ptr<Vectorscan> Vectorscan::compile(std::vector<Expression>& expressions,
                                                Report report) {
  if (hs_valid_platform() != HS_SUCCESS) return nullptr;
  std::vector<Expression> taken = expressions;
  std::vector<Expression> refused;
  while (!taken.empty()) {
    Attempt attempt = try_compile(taken, report == Report::kFirstMatch ? HS_FLAG_SINGLEMATCH : 0);
    if (attempt.compiled) {
      expressions = std::move(refused);
      return std::move(attempt.compiled);
    }
    if (attempt.culprit < 0) break;
    refused.push_back(taken[attempt.culprit]);
    taken.erase(taken.begin() + attempt.culprit);
  }
  return nullptr;
}

}  // namespace exeat::inspect

#else

namespace exeat::inspect {

std::unique_ptr<Vectorscan> Vectorscan::compile(std::vector<Expression>& /*expressions*/,
                                                Report /*report*/) {
  return nullptr;
}

}  // namespace exeat::inspect

#endif
