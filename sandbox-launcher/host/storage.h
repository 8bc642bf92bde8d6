#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/result.h"

// Large files, and folders that appear whole.
namespace exeat::launcher {

// It has no name, so it goes when the last descriptor does.
Result<UniqueFd> scratch_file(const std::string& folder);
Result<UniqueFd> open_to_read(const std::string& path);
uint64_t size_of(int file);
Result<> set_size(int file, uint64_t size);

// For a file that has only zeros there, and whose size is set apart from this.
Result<> write_but_zeros(int to, off_t offset, std::string_view bytes);
// Both leave holes where `from` has holes or zeros. The second makes a read-only file.
Result<> copy_sparse(int from, int to);
Result<> save_sparse(int from, const std::string& path);

// Whatever its permissions are.
void remove_tree(const std::string& path);
// Sorted, and without those that start with a dot.
std::vector<std::string> names_in(const std::string& folder);

// A folder that is being filled. There is one at a time in each parent, so that the next one can
// clear away what a killed process left.
class Draft {
 public:
  // Waits for its turn. If it has to, it first says that it waits for `what`, unless that is empty.
  static Result<Draft> begin(const std::string& parent, std::string_view what = {});
  Draft(Draft&&) = default;
  Draft& operator=(Draft&&) = delete;
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  std::string path() const { return parent_ + "/.draft"; }
  int lock() const { return lock_.get(); }
  // Fails if there is a folder of that name.
  Result<> commit(const std::string& name) const;
  // Makes a folder beside the draft go with it, so that nobody sees a part of that folder.
  Result<> swallow(const std::string& folder) const;

 private:
  Draft(std::string parent, UniqueFd lock) : parent_(std::move(parent)), lock_(std::move(lock)) {}

  std::string parent_;
  UniqueFd lock_;
};

}  // namespace exeat::launcher
