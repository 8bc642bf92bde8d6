#pragma once

#include <memory>
#include <string_view>

#include "inspect/archive/archive_reader.h"
#include "inspect/layers/nesting.h"
#include "inspect/layers/search.h"

namespace exeat::inspect {

class Layer;

// Has each member of the archives in a stream scanned as a layer of its own.
class Unpacking final : ArchiveReader::Contents {
 public:
  Unpacking(Search& search, Nesting nesting);
  ~Unpacking() override;

  // After `ends` comes another, unrelated text.
  void feed(std::string_view bytes, bool ends, Sightings& sightings);

  // As Layer's.
  size_t pending() const { return reader_.pending(); }
  size_t footprint() const;

 private:
  bool take(std::string_view bytes, bool ends_member) override;
  bool pause() override;
  size_t cleared() const override;
  bool on_trouble(Trouble trouble) override;
  void scan_member(std::string_view bytes, Ending ending);
  void count(const Sighting& sighting);

  Search& search_;
  Nesting nesting_;
  ArchiveReader reader_;
  size_t received_ = 0;
  size_t taken_ = 0;
  std::unique_ptr<Layer> member_;
  bool is_paused_ = false;
  // A match in this text is to be masked, and so all the rest of the text is.
  const Detector* masked_for_ = nullptr;
  Tally tally_;      // For the member.
  Sightings found_;  // One for each detector, during feed().
};

}  // namespace exeat::inspect
