"""An OAuth server made of Authlib, which does the checking, and an API that takes its tokens."""

import time
from types import SimpleNamespace
from urllib.parse import parse_qsl

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import OAuth2Error, rfc6749, rfc7523, rfc7636, rfc8628
from joserfc.jwk import KeySet, RSAKey
from servers import bearer, new_token, pem, respond_json, rsa_key, serve_wsgi

from harness.lab import SECRET

TOKEN_URL = "https://login.test/token"
CLIENT_KEY = pem(rsa_key())
SUBJECT_TOKEN = "subject-5c1e9a70b3d84f26"
CREDENTIAL = {
    "type": "oauth2",
    "token_url": TOKEN_URL,
    "client_id": "agents",
    "hosts": ["api.test"],
    "env": "CRM_TOKEN",
}
LOGIN = {"authorize_url": "https://login.test/authorize", "device_url": "https://login.test/device"}
RULE = {"allow": "api.test", "credential": "crm"}
METHODS = ["client_secret_basic", "client_secret_post", "none"]


class Client(rfc6749.ClientMixin):
    def __init__(self, client_id):
        self.client_id = client_id

    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return scope or ""

    def check_redirect_uri(self, uri):
        return uri.startswith("http://127.0.0.1:")

    def check_client_secret(self, secret):
        return secret == SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return (method == "none") == (self.client_id == "public")

    def check_response_type(self, response_type):
        return True

    def check_grant_type(self, grant_type):
        return True

    def get_jwks(self):
        return KeySet([RSAKey.import_key(CLIENT_KEY)])


class Issued(SimpleNamespace):
    """A code or a refresh token."""

    def check_client(self, client):
        return True

    def get_scope(self):
        return self.scope

    def get_redirect_uri(self):
        return self.redirect_uri


class OAuthServer:
    """Each refresh token works once. `owners` says whose each access token is."""

    def __init__(self, lab, protocol="h1"):
        self.lifetime = 3600
        self.gives_refresh_tokens = True
        self.owners = {}
        self.refresh_tokens = {}
        self.codes = {}
        self.devices = {}
        self.approvals = {}
        # Called before each request to the token endpoint is handled.
        self.before_token = lambda: None
        self.login = lab.origin("login.test", protocol)
        self.api = lab.origin("api.test", protocol)
        self.app = self._make_app()
        self.login.handler = lambda exchange: serve_wsgi(self.app, exchange)
        self.api.handler = self._serve_api

    @property
    def forms(self):
        """Of the requests to the token endpoint."""
        return [
            dict(parse_qsl(r.body.decode())) for r in self.login.requests if r.target == "/token"
        ]

    def refresh_token_for(self, user):
        token = new_token()
        self.refresh_tokens[token] = Issued(user=user, scope="", token=token)
        return token

    def authorize(self, url, user):
        """As a browser would; `user` is None for one who says no. Returns where it is sent."""
        return self.app.test_client().get(url, headers={"X-User": user or ""}).location

    def _serve_api(self, exchange):
        owner = self.owners.get(bearer(exchange))
        respond_json(exchange, {"owner": owner, "echo": bearer(exchange)}, 200 if owner else 401)

    def _generate(self, grant_type, client, user=None, include_refresh_token=False, **_):
        self.owners[access := new_token()] = user or client.client_id
        token = {"access_token": access, "token_type": "Bearer", "expires_in": self.lifetime}
        if include_refresh_token and self.gives_refresh_tokens:
            token["refresh_token"] = self.refresh_token_for(user)
        return token

    def _make_app(self):
        app = flask.Flask(__name__)
        server = AuthorizationServer(app, Client, lambda token, request: None)
        server.register_token_generator("default", self._generate)
        _add_direct_grants(server)
        _add_sign_in_grants(server, self)

        @app.post("/token")
        def token():
            self.before_token()
            return server.create_token_response()

        @app.post("/device")
        def device():
            return server.create_endpoint_response("device_authorization")

        @app.get("/authorize")
        def authorize():
            user = flask.request.headers["X-User"] or None
            grant = server.get_consent_grant(end_user=user)
            return server.create_authorization_response(grant_user=user, grant=grant)

        return app


def _add_direct_grants(server):
    class ClientCredentials(rfc6749.ClientCredentialsGrant):
        TOKEN_ENDPOINT_AUTH_METHODS = METHODS

    class JwtBearer(rfc7523.JWTBearerGrant):
        def resolve_issuer_client(self, issuer):
            return Client(issuer)

        def authenticate_user(self, subject):
            return subject

        def get_audiences(self):
            return [TOKEN_URL]

        def has_granted_permission(self, client, user):
            return True

    # Authlib has no grant for RFC 8693, so here it checks only the client.
    class TokenExchange(ClientCredentials):
        GRANT_TYPE = "urn:ietf:params:oauth:grant-type:token-exchange"

        def validate_token_request(self):
            super().validate_token_request()
            if self.request.form.get("subject_token") != SUBJECT_TOKEN:
                raise OAuth2Error(error="invalid_request")

    for grant in (ClientCredentials, JwtBearer, TokenExchange):
        server.register_grant(grant)


def _add_sign_in_grants(server, state):
    class Refresh(rfc6749.RefreshTokenGrant):
        TOKEN_ENDPOINT_AUTH_METHODS = METHODS
        INCLUDE_NEW_REFRESH_TOKEN = True

        def authenticate_refresh_token(self, token):
            return state.refresh_tokens.get(token)

        def authenticate_user(self, issued):
            return issued.user

        def revoke_old_credential(self, issued):
            del state.refresh_tokens[issued.token]

    class Code(rfc6749.AuthorizationCodeGrant):
        TOKEN_ENDPOINT_AUTH_METHODS = METHODS

        def save_authorization_code(self, code, request):
            asked = request.payload.data
            assert asked["code_challenge_method"] == "S256"
            state.codes[code] = Issued(**{"scope": "", **asked}, user=request.user, code=code)

        def query_authorization_code(self, code, client):
            return state.codes.get(code)

        def delete_authorization_code(self, issued):
            del state.codes[issued.code]

        def authenticate_user(self, issued):
            return issued.user

    class DeviceEndpoint(rfc8628.DeviceAuthorizationEndpoint):
        CLIENT_AUTH_METHODS = METHODS
        INTERVAL = 1

        def get_verification_uri(self):
            return "https://login.test/activate"

        def save_device_credential(self, client_id, scope, data):
            ends = time.time() + data["expires_in"]
            state.devices[data["device_code"]] = rfc8628.DeviceCredentialDict(
                data, client_id=client_id, scope=scope, expires_at=ends
            )

    class Device(rfc8628.DeviceCodeGrant):
        def query_device_credential(self, code):
            return state.devices.get(code)

        def delete_device_credential(self, credential):
            del state.devices[credential["device_code"]]

        def query_user_grant(self, user_code):
            return state.approvals.get(user_code)

        def should_slow_down(self, credential):
            return False

    server.register_grant(Refresh)
    server.register_grant(Code, [rfc7636.CodeChallenge()])
    server.register_grant(Device)
    server.register_endpoint(DeviceEndpoint)
