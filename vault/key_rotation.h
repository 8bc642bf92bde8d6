#pragma once

#include "vault/vault.h"

// Changing the master key, so that a crash at any point leaves a vault that opens.
namespace exeat::vault {

// `given` is the new passphrase, or the key that the command is to print from now on. A key file
// gets a random key, and takes none.
Result<> rotate_master_key(Vault& vault, store::Store& store, const KeySource& source,
                           const Secret& given);

// A new key file waits beside the old one until the vault has changed. If a crash came between that
// and the renaming, this does the rest. It comes before the vault is opened.
Result<> finish_key_rotation(store::Store& store, const KeySource& source);

}  // namespace exeat::vault
