# Messaging, payments, commerce and office services.
group: tokens
detectors:
  slack-token:
    about: Slack token
    issuers: [slack.com]
    prefixes: [xoxb-, xoxp-, xoxa-, xoxr-, xoxs-, xapp-, xoxe-]
    form: "{digit:1}{dashed:23+}"
    samples: ["xoxb-{digit:12}-{digit:13}-{base62:24}"]
  slack-webhook: {about: Slack incoming webhook, prefixes: [hooks.slack.com/services/T], form: "{caps:8-12}/B{caps:8-12}/{base62:24}"}
  discord-webhook: {about: Discord webhook, prefixes: [discord.com/api/webhooks/, discordapp.com/api/webhooks/], form: "{digit:17-20}/{url:60+}"}
  stripe-key: {about: Stripe live key, issuers: [stripe.com], prefixes: [sk_live_, rk_live_], form: "{base62:24+}"}
  webhook-secret: {about: Signing secret of Stripe or Standard Webhooks, prefixes: [whsec_], form: "{base64:32}{padded:0+}", except: [whsec_MfKQ9r8GKYqr]}
  square-token: {about: Square access token or application secret, issuers: [squareup.com], prefixes: [sq0atp-, sq0csp-], form: "{url:22+}"}
  braintree-token: {about: Braintree access token, issuers: [braintreegateway.com], prefixes: [access_token$production$], form: "{base36:16}${hex:32}"}
  paddle-key: {about: Paddle API key, issuers: [paddle.com], prefixes: [pdl_live_apikey_], form: "{base36:26}_{base62:22}_{base62:3}"}
  polar-token: {about: Polar access token, issuers: [polar.sh], prefixes: [polar_oat_, polar_pat_], form: "{url:43+}"}
  plaid-token: {about: Plaid access token, issuers: [plaid.com], prefixes: [access-production-], form: "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}"}
  flutterwave-key: {about: Flutterwave secret key, issuers: [flutterwave.com], prefixes: [FLWSECK-], form: "{hex:32}-{dashed:1+}"}
  xendit-key: {about: Xendit secret key, issuers: [xendit.co], prefixes: [xnd_production_], form: "{base62:40+}"}
  mercado-pago-token: {about: Mercado Pago access token, issuers: [mercadopago.com], prefixes: [APP_USR-], form: "{digit:12-20}-{digit:6}-{hex:32}-{digit:6+}"}
  shopify-token: {about: Shopify access token or shared secret, issuers: [myshopify.com, shopify.com], prefixes: [shpat_, shpca_, shppa_, shpss_], form: "{hex:32+}"}
  shippo-token: {about: Shippo live token, issuers: [goshippo.com], prefixes: [shippo_live_], form: "{hex:40}"}
  duffel-token: {about: Duffel live token, issuers: [duffel.com], prefixes: [duffel_live_], form: "{url:43}"}
  sendgrid-key: {about: SendGrid API key, issuers: [sendgrid.com], prefixes: [SG.], form: "{url:22}.{url:43}", before: base62, after: url}
  brevo-key: {about: Brevo API or SMTP key, issuers: [brevo.com, sendinblue.com], prefixes: [xkeysib-, xsmtpsib-], form: "{hex:64}-{base62:16}"}
  mailersend-token: {about: MailerSend API token, issuers: [mailersend.com], prefixes: [mlsn.], form: "{hex:64}"}
  hubspot-token: {about: HubSpot private app token, issuers: [hubapi.com], prefixes: [pat-na1-, pat-na2-, pat-eu1-], form: "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}"}
  notion-token: {about: Notion integration token, issuers: [notion.com], prefixes: [ntn_], form: "{digit:11}{base62:35+}"}
  linear-key: {about: Linear API key or OAuth token, issuers: [linear.app], prefixes: [lin_api_, lin_oauth_], form: "{base62:40+}"}
  figma-token: {about: Figma personal access token, issuers: [figma.com], prefixes: [figd_], form: "{url:40}", before: url, after: url}
  contentful-token: {about: Contentful personal access token, issuers: [contentful.com], prefixes: [CFPAT-], form: "{url:43+}"}
  typeform-token: {about: Typeform personal access token, issuers: [typeform.com], prefixes: [tfp_], form: "{base62:40-44}_{base62:12+}", before: url, after: url}
  mapbox-token: {about: Mapbox secret token, issuers: [mapbox.com], prefixes: [sk.eyJ1], form: "{url:30-200}.{url:22}", before: base62}
  frameio-token: {about: Frame.io developer token, issuers: [frame.io], prefixes: [fio-u-], form: "{url:64}", before: base62}
