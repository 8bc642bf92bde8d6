#pragma once

#include "store/store.h"
#include "vault/master_key.h"

// Getting the master key from its source, and tying it to a store.
namespace exeat::vault {

// A key, and the row by which a store recognises it.
struct MasterKey {
  store::MasterKeyRow row;
  Secret key;

  // `derivation` is for a passphrase.
  static MasterKey of(KeySource::Kind kind, Secret key, std::string derivation = {});
  // Whatever `source` gives. For a key file that does not exist yet, makes it.
  static Result<MasterKey> from(const KeySource& source, const PassphraseReader& passphrase);
};

bool is_master_key(const Secret& key, const store::MasterKeyRow& row);

// Makes the key that `source` gives the master key of an empty store, and returns it.
Result<Secret> enrol_master_key(store::Store& store, const KeySource& source,
                                const PassphraseReader& passphrase);

// Returns the key that `source` gives, if it is the store's. Writes nothing.
Result<Secret> unlock_master_key(store::Store& store, const KeySource& source,
                                 const PassphraseReader& passphrase);

}  // namespace exeat::vault
