# Clouds, hosting, databases, secret stores and monitoring.
group: tokens
detectors:
  aws-access-key:
    about: AWS access key id
    issuers: [amazonaws.com, amazonaws.com.cn, api.aws]
    prefixes: [AKIA, ASIA]
    form: "{caps:16}"
    before: caps
    after: caps
    check: no-signer
  aws-secret-key:
    about: AWS secret access key, beside its name
    prefixes: [secret_access_key, SecretAccessKey, secret-access-key, secret access key, aws_secret_key]
    any_case: true
    form: "{glue:1-16}{*base64:40}"
    after: base64
    samples: ["aws_secret_access_key = {base64:40}", "AWS_SECRET_ACCESS_KEY={base64:40}"]
  google-api-key: {about: Google API key, issuers: [googleapis.com], prefixes: [AIza], form: "{url:35}", before: base62, after: base62}
  google-oauth-token: {about: Google OAuth access token, issuers: [googleapis.com, gcr.io, pkg.dev], prefixes: [ya29., ya29.c.], form: "{url:40}{dotted:0+}"}
  google-oauth-secret: {about: Google OAuth client secret, issuers: [googleapis.com], prefixes: [GOCSPX-], form: "{url:28+}"}
  azure-storage-key:
    about: Azure Storage or Cosmos DB account key
    prefixes: [AccountKey=]
    form: "{*base64:86}=="
    # The emulators' keys, which Microsoft publishes.
    except: [Eby8vdM02xNOcqFl, C2y6yDjf5/R+ob0N]
  azure-shared-access-key: {about: "Azure Service Bus, Event Hubs or IoT Hub key", prefixes: [SharedAccessKey=], form: "{*base64:43}="}
  alibaba-access-key: {about: Alibaba Cloud AccessKey id, issuers: [aliyuncs.com], prefixes: [LTAI5t], form: "{base62:18}", before: base62, after: base62}
  digitalocean-token: {about: DigitalOcean token, issuers: [digitalocean.com], prefixes: [dop_v1_, doo_v1_, dor_v1_], form: "{hex:64+}"}
  cloudflare-token: {about: Cloudflare API token or key, issuers: [cloudflare.com], prefixes: [cfut_, cfat_, cfk_], form: "{base62:40}{hex:8}", before: base62}
  fly-token: {about: Fly.io access token, issuers: [fly.io, machines.dev], prefixes: [fm2_lJ], form: "{base64:100}{padded:0+}"}
  heroku-token: {about: Heroku OAuth token, issuers: [heroku.com], prefixes: [HRKU-], form: "{url:36+}", before: base62}
  netlify-token: {about: Netlify token, issuers: [netlify.com], prefixes: [nfp_, nfc_, nfo_, nfu_, nfb_], form: "{base62:36}", before: url, after: url}
  vercel-token: {about: Vercel token or API key, issuers: [vercel.com, vercel.sh], prefixes: [vcp_, vci_, vca_, vcr_, vck_], form: "{base62:56}", before: url, after: url}
  deno-token: {about: Deno Deploy token, issuers: [deno.com], prefixes: [ddp_, ddo_], form: "{base62:36}", before: url, after: url}
  supabase-token: {about: Supabase access token, issuers: [supabase.com], prefixes: [sbp_, sbp_oauth_], form: "{hex:40}"}
  supabase-secret-key: {about: Supabase secret API key, issuers: [supabase.co], prefixes: [sb_secret_], form: "{url:22}_{url:8}", except: [sb_secret_N7UND0Ug]}
  planetscale-token: {about: PlanetScale token or password, issuers: [planetscale.com, psdb.cloud], prefixes: [pscale_tkn_, pscale_oauth_, pscale_pw_], form: "{url:32+}"}
  neon-key: {about: Neon API key, issuers: [neon.tech], prefixes: [napi_], form: "{base36:64}", before: base62, after: base62}
  aiven-password: {about: Aiven service password, issuers: [aivencloud.com], prefixes: [AVNS_], form: "{url:19}", before: url, after: url}
  mongodb-atlas-secret: {about: MongoDB Atlas service account secret, issuers: [mongodb.com], prefixes: [mdb_sa_sk_], form: "{url:40+}"}
  cockroachdb-key: {about: CockroachDB Cloud API key, issuers: [cockroachlabs.cloud], prefixes: [CCDB1_], form: "{base62:22}_{base62:40+}"}
  databricks-token: {about: Databricks personal access token, issuers: [databricks.com, azuredatabricks.net], prefixes: [dapi], form: "{hex:32}", before: base62, after: base62}
  tailscale-key:
    about: Tailscale key
    issuers: [tailscale.com]
    prefixes: [tskey-api-, tskey-auth-, tskey-client-, tskey-scim-, tskey-webhook-]
    form: "{base62:6-24}-{base62:24+}"
  vault-token: {about: HashiCorp Vault token, issuers: [hashicorp.cloud], prefixes: [hvs.CA, hvb.AAAAA], form: "{url:80+}"}
  terraform-token: {about: HCP Terraform API token, issuers: [terraform.io], prefixes: [.atlasv1.], form: "{base62:60+}"}
  pulumi-token: {about: Pulumi access token, issuers: [pulumi.com], prefixes: [pul-], form: "{hex:40}", after: base62}
  doppler-token:
    about: Doppler token
    issuers: [doppler.com]
    shapes:
      - {prefixes: [dp.pt., dp.ct., dp.st., dp.sa., dp.said., dp.scim., dp.audit.], form: "{base62:40+}"}
      - {prefixes: [dp.st.], form: "{url:2-35}.{base62:40+}"}
  1password-token: {about: 1Password service account token, issuers: [1password.com], prefixes: [ops_eyJ], form: "{url:100+}"}
  grafana-token: {about: Grafana service account token, issuers: [grafana.net], prefixes: [glsa_], form: "{base62:32}_{hex:8}", checksum: grafana, samples: ["glsa_{base62:32}_{checksum}"]}
  grafana-cloud-token: {about: Grafana Cloud access token, issuers: [grafana.com, grafana.net], prefixes: [glc_eyJ], form: "{base64:60}{padded:0+}"}
  new-relic-key: {about: New Relic user key, issuers: [newrelic.com], prefixes: [NRAK-], form: "{caps:27}", after: base62}
  dynatrace-token: {about: Dynatrace token, issuers: [dynatrace.com], prefixes: [dt0c01., dt0s01., dt0s02., dt0s16.], form: "{caps:8-24}.{caps:64}"}
  sentry-token:
    about: Sentry auth token
    issuers: [sentry.io]
    shapes:
      - {prefixes: [sntryu_, sntrya_, sntryi_], form: "{hex:64}"}
      - {prefixes: [sntrys_eyJ], form: "{padded:40-300}_{base64:43}"}
  honeycomb-key: {about: Honeycomb ingest key, issuers: [honeycomb.io], prefixes: [hcaik_, hcbik_, hcxik_], form: "{base36:58}"}
  posthog-key: {about: PostHog personal API key, issuers: [posthog.com], prefixes: [phx_], form: "{base62:43-52}", before: url, after: url}
  prefect-key: {about: Prefect Cloud API key, issuers: [prefect.cloud], prefixes: [pnu_, pnb_], form: "{base62:36}", before: url, after: url}
