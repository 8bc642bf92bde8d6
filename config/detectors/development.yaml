# Forges, package registries and build services.
group: tokens
detectors:
  github-token:
    about: GitHub token
    issuers: [github.com, githubusercontent.com, githubcopilot.com, ghcr.io]
    shapes:
      - prefixes: [ghp_, gho_, ghu_, ghs_, ghr_]
        form: "{base62:36+}"
        checksum: github
        samples: ["ghp_{base62:30}{checksum}", "ghs_{base62:30}{checksum}"]
      - {prefixes: [github_pat_], form: "{base62:20}{name:20+}", samples: ["github_pat_{base62:22}_{base62:59}"]}
      - {prefixes: [ghs_], form: "{digit:1-12}_eyJ{dotted:60+}"}
  gitlab-token:
    about: GitLab token
    issuers: [gitlab.com]
    shapes:
      - {prefixes: [glpat-, gldt-, glrt-, glptt-], form: "{url:20}{dotted:0+}", before: base62}
      - {prefixes: [glrtr-, glcbt-, gloas-, glagent-, glft-, glimt-, glsoat-, glffct-, glwt-, GR1348941], form: "{url:20}{dotted:0+}", before: url}
  npm-token:
    about: npm access token
    issuers: [npmjs.org, npmjs.com, yarnpkg.com]
    prefixes: [npm_]
    form: "{base62:36+}"
    checksum: github
    check: has-digit
    samples: ["npm_{base62:30}{checksum}"]
  pypi-token: {about: PyPI API token, issuers: [pypi.org], prefixes: [pypi-AgE], form: "{url:50+}", samples: ["pypi-AgEIcHlwaS5vcmc{url:150}"]}
  docker-token: {about: Docker Hub access token, issuers: [docker.io, docker.com], prefixes: [dckr_pat_, dckr_oat_], form: "{url:27+}"}
  rubygems-key: {about: RubyGems API key, issuers: [rubygems.org], prefixes: [rubygems_], form: "{hex:48}"}
  clojars-token: {about: Clojars deploy token, issuers: [clojars.org], prefixes: [CLOJARS_], form: "{hex:60}"}
  crates-token: {about: crates.io trusted publishing token, issuers: [crates.io], prefixes: [cio_tp_], form: "{base62:32}"}
  jfrog-token: {about: JFrog reference token, issuers: [jfrog.io], prefixes: [cmVmdGtuOjAx], form: "{base62:52}"}
  atlassian-token: {about: Atlassian API or access token, issuers: [atlassian.com, atlassian.net, bitbucket.org], prefixes: [ATATT3x, ATCTT3x], form: "{url:150-220}={caps:8}"}
  circleci-token: {about: CircleCI API token, issuers: [circleci.com], prefixes: [CCIPAT_, CCIPRJ_], form: "{base62:20-24}_{hex:40}"}
  buildkite-token: {about: Buildkite token, issuers: [buildkite.com], prefixes: [bkua_, bkaa_, bkar_, bkct_, bkpt_, bkpat_, bkps_], form: "{base62:40}{dotted:0+}", before: url}
  sonarqube-token: {about: SonarQube token, issuers: [sonarcloud.io], prefixes: [squ_, sqp_, sqa_], form: "{hex:40}", after: base62}
  sourcegraph-token:
    about: Sourcegraph access token
    issuers: [sourcegraph.com]
    shapes:
      - {prefixes: [sgp_, sgp_local_], form: "{hex:40}"}
      - {prefixes: [sgp_], form: "{hex:16}_{hex:40}"}
  postman-key: {about: Postman API key, issuers: [getpostman.com, postman.com], prefixes: [PMAK-], form: "{hex:24}-{hex:34}"}
  readme-key: {about: ReadMe API key, issuers: [readme.com, readme.io], prefixes: [rdme_], form: "{base36:70}"}
  inngest-key: {about: Inngest signing key, issuers: [inngest.com], prefixes: [signkey-prod-], form: "{hex:64}"}
