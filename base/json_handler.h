#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace exeat {

// A handler for Boost.JSON's parser that ignores everything. Hide what is of interest.
struct JsonHandler {
  // NOLINTBEGIN(readability-identifier-naming): the parser asks for these names.
  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_key_size = SIZE_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;
  // NOLINTEND(readability-identifier-naming)

  static bool on_document_begin(auto&) { return true; }
  static bool on_document_end(auto&) { return true; }
  static bool on_array_begin(auto&) { return true; }
  static bool on_array_end(size_t, auto&) { return true; }
  static bool on_key_part(std::string_view, size_t, auto&) { return true; }
  static bool on_string_part(std::string_view, size_t, auto&) { return true; }
  static bool on_string(std::string_view, size_t, auto&) { return true; }
  static bool on_number_part(std::string_view, auto&) { return true; }
  static bool on_int64(int64_t, std::string_view, auto&) { return true; }
  static bool on_uint64(uint64_t, std::string_view, auto&) { return true; }
  static bool on_double(double, std::string_view, auto&) { return true; }
  static bool on_bool(bool, auto&) { return true; }
  static bool on_null(auto&) { return true; }
  static bool on_comment_part(std::string_view, auto&) { return true; }
  static bool on_comment(std::string_view, auto&) { return true; }
};

}  // namespace exeat
