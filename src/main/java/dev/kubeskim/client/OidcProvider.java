package dev.kubeskim.client;

import static java.net.URLEncoder.encode;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.OidcConfig;
import dev.kubeskim.kubeconfig.Url;
import dev.kubeskim.kubeconfig.YamlDocument;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Gives a kubeconfig's OpenID Connect token, and renews it with the issuer once it has expired. */
final class OidcProvider {
  private static final Logger LOG = Logger.getLogger(OidcProvider.class);
  private static final long MARGIN_SECONDS = 10;
  private static final long TIMEOUT_SECONDS = 30;
  private static final String FORM = "application/x-www-form-urlencoded";

  /** Stands in for the kubeconfig if that could not be written. */
  private record Renewal(OidcConfig from, OidcConfig to) {}

  private final Vertx vertx;
  private final Map<String, String> environment;
  private final InstantSource clock;
  private @Nullable Renewal renewal;

  OidcProvider(Vertx vertx, Map<String, String> environment, InstantSource clock) {
    this.vertx = vertx;
    this.environment = environment;
    this.clock = clock;
  }

  /** Blocks while the issuer is asked. */
  Credential credential(OidcConfig written) throws IOException, InterruptedException {
    OidcConfig config = renewal != null && renewal.from().equals(written) ? renewal.to() : written;
    if (!clock.instant().isBefore(expiry(config))) {
      config = renew(config);
      renewal = new Renewal(written, config);
      save(written, config);
    }
    return new Credential(Credential.bearer(config, config.idToken()), null, null, expiry(config));
  }

  private static Instant expiry(OidcConfig config) {
    Instant expiry = Jwt.expiry(config.idToken());
    return expiry == null ? Instant.EPOCH : expiry.minusSeconds(MARGIN_SECONDS);
  }

  private OidcConfig renew(OidcConfig config) throws IOException, InterruptedException {
    if (config.refreshToken().isEmpty()) {
      throw new CredentialException(config, "there is no valid id-token, and no refresh-token");
    }
    String metadata = config.issuer() + "/.well-known/openid-configuration";
    String endpoint = ask(config, metadata, request -> request).get("token_endpoint").text();
    JsonValue tokens = refresh(config, endpoint);
    String idToken = tokens.get("id_token").text();
    if (idToken.isEmpty()) {
      throw new CredentialException(config, "the issuer's reply has no id_token");
    }
    String next = tokens.get("refresh_token").text();
    return config.withTokens(idToken, next.isEmpty() ? config.refreshToken() : next);
  }

  /**
   * Issuers differ in where they look for the client, and some refuse one that is in both places.
   * So the header is tried and then the form, as kubectl does.
   */
  private JsonValue refresh(OidcConfig config, String endpoint)
      throws IOException, InterruptedException {
    String client = encode(config.clientId(), UTF_8);
    String secret = encode(config.clientSecret(), UTF_8);
    String grant = "grant_type=refresh_token&refresh_token=" + encode(config.refreshToken(), UTF_8);
    try {
      String basic = HttpClientUtils.basicCredentials(client, secret);
      return ask(
          config, endpoint, request -> request.header("Authorization", basic).post(FORM, grant));
    } catch (CredentialException refused) {
      String form =
          grant + "&client_id=" + client + (secret.isEmpty() ? "" : "&client_secret=" + secret);
      return ask(config, endpoint, request -> request.post(FORM, form));
    }
  }

  private JsonValue ask(OidcConfig config, String uri, UnaryOperator<HttpRequest.Builder> making)
      throws IOException, InterruptedException {
    Url url = Url.parse(uri);
    if (url == null) {
      throw new CredentialException(config, "the issuer names no token_endpoint");
    }
    Cluster issuer = Cluster.at(url, config.authority(), environment);
    Tls tls = new Tls(Tls.Settings.read(issuer, null, null));
    try (HttpClient http = HttpClients.open(vertx, issuer, tls, 1)) {
      HttpRequest request = making.apply(http.newHttpRequestBuilder().uri(uri)).build();
      HttpResponse<byte[]> response =
          http.sendAsync(request, byte[].class).get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
      if (!response.isSuccessful()) {
        throw new CredentialException(config, "the issuer answered " + response.code());
      }
      return Json.parse(response.body());
    } catch (ExecutionException | TimeoutException e) {
      throw new CredentialException(config, RequestFailure.of(e).message());
    }
  }

  /**
   * A refresh token may be good for one use, so kubectl would be locked out without the new one.
   */
  private static void save(OidcConfig old, OidcConfig renewed) {
    try {
      Map<String, String> tokens =
          Map.of("id-token", renewed.idToken(), "refresh-token", renewed.refreshToken());
      String text = Files.readString(old.file());
      // In place, which keeps the file's mode and any link to it.
      Files.writeString(
          old.file(), YamlDocument.setBeside(text, "refresh-token", old.refreshToken(), tokens));
    } catch (IOException | RuntimeException e) {
      LOG.warnf("%s: the renewed tokens cannot be written to %s", old, old.file());
    }
  }
}
