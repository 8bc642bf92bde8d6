about: Install from the npm registry, with npm, pnpm or Yarn. No publishing and no login.
grants:
  - why: Metadata and tarballs. Yarn has a name of its own for the registry.
    safe_outlet: true
    allow:
      - GET,HEAD registry.npmjs.org
      - GET,HEAD registry.yarnpkg.com
  - why: An install ends with an audit, which posts the list of packages.
    allow:
      - POST registry.npmjs.org/-/npm/v1/security/advisories/bulk
      - POST registry.npmjs.org/-/npm/v1/security/audits
      - POST registry.npmjs.org/-/npm/v1/security/audits/quick
      - POST registry.yarnpkg.com/-/npm/v1/security/advisories/bulk
      - POST registry.yarnpkg.com/-/npm/v1/security/audits
      - POST registry.yarnpkg.com/-/npm/v1/security/audits/quick
