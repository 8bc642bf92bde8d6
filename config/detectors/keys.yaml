# Private keys. Their armour alone is common in code and documentation, so the start of a key must
# follow it: as it is, in a JSON or source-code string, in a form, or as cat -n, diff and grep print it.
group: keys
parts:
  space: '(?:[ +]|%20)'
  break: '(?:[\r\n]|\\+[nr]|%0[ADad])'
  filler: '(?:[\s"''+,#>-]|\\+[nrt"]|%0[ADad]|%20|\d{1,7}(?:\s|\\+t|\||\xE2\x86\x92|\\+u2192)|[\w./-]+:)'
  header: '(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*'
  key: '(?:[[:alnum:]+/]|\\+/|%2[BFbf])'
  padded: '(?:<key>|=|%3[Dd])'
  gap: '(?:[\s"'']|\\+[nrt"]|%0[ADad]|%20)<filler>*'
  lines: '<padded>*(?:<gap><key>{40}<padded>*)*'
  short-lines: '(?:<gap><padded>+){0,2}'
  # Where a key is cut short, its last line must not look like a word.
  cut-line: '<break>+(?:[ +>-]|\d{1,7}(?:\s|\\+t|\||\xE2\x86\x92|\\+u2192))*<key>+[0-9A-Z+/]<padded>*'
detectors:
  private-key:
    about: PEM, OpenSSH or PGP private key
    prefixes: ["-----BEGIN"]
    pattern: '[ +%A-Z0-9]{1,24}PRIVATE<space>KEY(?:<space>BLOCK)?-----(?:<filler>|<header>)*<key>{40}'
    rest: '<lines>(?:<short-lines>(?:<gap>)?-----END[ +%A-Z0-9]{1,48}-----|<cut-line>)?'
    check: not-elided
    samples:
      - "-----BEGIN PRIVATE KEY-----\n{base64:64}\n{base64:64}\n{base64:22}==\n-----END PRIVATE KEY-----"
      - "-----BEGIN OPENSSH PRIVATE KEY-----\n{base64:70}\n{base64:70}\n{base64:11}=\n-----END OPENSSH PRIVATE KEY-----"
      - "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n{base64:64}\n{base64:20}\n={base64:4}\n-----END PGP PRIVATE KEY BLOCK-----"
  putty-key:
    about: PuTTY private key
    prefixes: ["Private-Lines:"]
    pattern: '<space>\d{1,3}<gap><key>{40}'
    rest: '<lines>(?:<short-lines><gap>Private-MAC:<space>[0-9a-f]+|<cut-line>)?'
    samples: ["Private-Lines: 2\n{base64:64}\n{base64:24}\nPrivate-MAC: {hex:64}"]
  age-key:
    about: age identity
    prefixes: [AGE-SECRET-KEY-1, AGE-SECRET-KEY-PQ-1]
    form: "{bech32:58}"
    checksum: bech32
    samples: ["AGE-SECRET-KEY-1{bech32:52}{checksum}"]
