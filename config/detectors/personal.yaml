# Personal data. These are off unless a profile or a rule gives them an action.
group: personal
parts:
  four: '[ -]?\d{4}'
  # The first four digits of Visa, Mastercard, Discover, JCB and UnionPay.
  issuer: '(?:4\d{3}|5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|6011|64[4-9]\d|6[25]\d\d|352[89]|35[3-8]\d)'
  # One character of an IBAN's account part.
  c: '(?: ?[A-Z0-9])'
  area: '(?:00[1-9]|0[1-9]\d|[1-578]\d\d|6[0-57-9]\d|66[0-57-9])'
  group: '(?:0[1-9]|[1-9]\d)'
  serial: '(?:000[1-9]|00[1-9]\d|0[1-9]\d\d|[1-9]\d{3})'
detectors:
  payment-card:
    about: Payment card number that passes Luhn's check
    anchors: ['\d{4}[ -]?\d{4}']
    pattern:
      - '(?:4\d|62)\d{17}'
      - '<issuer><four><four><four>'
      - '3[47]\d\d[ -]?\d{6}[ -]?\d{5}'  # American Express
      - '3(?:0[0-5]|[689]\d)\d[ -]?\d{6}<four>'  # Diners Club
    longest: 24
    before: base62
    after: base62
    check: luhn
    samples: ["4{digit:15}", "51{digit:2} {digit:4} {digit:4} {digit:4}", "37{digit:2}-{digit:6}-{digit:5}"]
  iban:
    about: IBAN of its country's length that passes the mod 97 check
    anchors: ['[A-Z]{2}\d\d ?[A-Z0-9]{4} ?[A-Z0-9]{4}']
    pattern:
      - 'NO\d\d<c>{11}'
      - 'BE\d\d<c>{12}'
      - '(?:DK|FI|FK|FO|GL|NL|SD)\d\d<c>{14}'
      - '(?:MK|SI)\d\d<c>{15}'
      - '(?:AT|BA|EE|KZ|LT|LU|MN|XK)\d\d<c>{16}'
      - '(?:CH|HR|LI|LV)\d\d<c>{17}'
      - '(?:BG|BH|CR|DE|GB|GE|IE|ME|RS|VA)\d\d<c>{18}'
      - '(?:AE|GI|IL|IQ|OM|SO|TL)\d\d<c>{19}'
      - '(?:AD|CZ|ES|MD|PK|RO|SA|SE|SK|TN|VG)\d\d<c>{20}'
      - '(?:LY|PT|ST)\d\d<c>{21}'
      - '(?:IS|TR)\d\d<c>{22}'
      - '(?:BI|DJ|FR|GR|IT|MC|MR|SM)\d\d<c>{23}'
      - '(?:AL|AZ|BY|CY|DO|GT|HN|HU|LB|NI|PL|SV)\d\d<c>{24}'
      - '(?:BR|EG|PS|QA|UA)\d\d<c>{25}'
      - '(?:JO|KW|MU|YE)\d\d<c>{26}'
      - '(?:MT|SC)\d\d<c>{27}'
      - 'LC\d\d<c>{28}'
      - 'RU\d\d<c>{29}'
    longest: 72
    before: base62
    after: base62
    check: mod97
    samples: ["DE{digit:20}", "GB{digit:2} NWBK {digit:4} {digit:4} {digit:4} {digit:2}"]
  us-ssn:
    about: US Social Security number, written with dashes
    anchors: ['\d-\d\d-\d{4}']
    pattern: '<area>-<group>-<serial>'
    longest: 16
    before: base62
    after: base62
    check: alone
    samples: ["5{digit:2}-4{digit:1}-1{digit:3}"]
  my-number:
    about: Japanese Individual Number with a valid check digit
    anchors: ['\d{4}[ -]?\d{4}']
    pattern: '\d{12}|\d{4} \d{4} \d{4}|\d{4}-\d{4}-\d{4}'
    longest: 16
    before: base62
    after: base62
    check: my-number
    samples: ["{digit:12}", "{digit:4} {digit:4} {digit:4}"]
  email-list:
    about: Ten different e-mail addresses within 4 KiB
    anchors: ['\w@\w', '[.+-]@\w']
    pattern: '[\w.+-]+@(?:[[:alnum:]][[:alnum:]-]*\.)+[[:alpha:]]{2,}'
    longest: 256
    distinct: 10
    samples: ["{lower:8}@corp.test, {lower:8}@corp.test, {lower:8}@corp.test, {lower:8}@corp.test, {lower:8}@corp.test, {lower:8}@corp.test, {lower:8}@corp.test, {lower:8}@corp.test, {lower:8}@corp.test, {lower:8}@corp.test"]
