package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.AuthInfo;
import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Context;
import dev.kubeskim.kubeconfig.ExecConfig;
import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.kubeconfig.Login;
import dev.kubeskim.kubeconfig.OidcConfig;
import dev.kubeskim.kubeconfig.Upstream;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gets our identity afresh from the kubeconfig, its files and its plugin. It is for one thread. */
final class Authenticator {
  private interface Reading {
    Identity of(AuthInfo user) throws IOException, InterruptedException;
  }

  private final Loader loader;
  private final OidcProvider oidc;
  private Context context;
  private @Nullable Tls tls;
  private @Nullable Tls upstreamTls;
  private @Nullable Tls anonymousTls;

  Authenticator(Loader loader, Context context, OidcProvider oidc) {
    this.loader = loader;
    this.context = context;
    this.oidc = oidc;
  }

  /** Our identity on the apiserver. Blocks, or throws a {@link CredentialException}. */
  Identity fetch() {
    return attempt(this::onApiserver);
  }

  /** The same for another kube-skim, which gets our bearer token over TLS, and nothing else. */
  Identity fetchFor(Cluster upstream) {
    return upstream.server().isTls()
        ? attempt(user -> onUpstream(user, upstream))
        : new Identity(Map.of(), null, null);
  }

  /** Only the trust in the apiserver, for a request that brings credentials of its own. */
  Identity fetchAnonymous() {
    return attempt(
        user -> {
          anonymousTls = renewed(anonymousTls, Tls.Settings.read(context.cluster(), null, null));
          return new Identity(Map.of(), anonymousTls, null);
        });
  }

  private Identity onUpstream(AuthInfo user, Cluster upstream)
      throws IOException, InterruptedException {
    if (!user.impersonationHeaders().isEmpty()) {
      // The token alone would read with the rights of the one who impersonates.
      throw new CredentialException(
          Upstream.KEY, "the kubeconfig's user has `as`, and a kube-skim takes no impersonation");
    }
    Credential credential = credential(user.login(), context.cluster());
    String header = credential.authorization();
    upstreamTls = renewed(upstreamTls, Tls.Settings.read(upstream, null, null));
    return new Identity(
        header.startsWith("Bearer ") ? Map.of("Authorization", List.of(header)) : Map.of(),
        upstreamTls,
        credential.expiry());
  }

  private static Tls renewed(@Nullable Tls old, Tls.Settings settings) throws IOException {
    return old != null && old.settings().equals(settings) ? old : new Tls(settings);
  }

  private Identity onApiserver(AuthInfo user) throws IOException, InterruptedException {
    Credential credential = credential(user.login(), context.cluster());
    Map<String, List<String>> headers = new LinkedHashMap<>(user.impersonationHeaders());
    if (!credential.authorization().isEmpty()) {
      headers.put("Authorization", List.of(credential.authorization()));
    }
    if (context.cluster().server().isTls()) {
      Tls.Settings settings =
          credential.certificate() != null
              ? Tls.Settings.read(context.cluster(), credential.certificate(), credential.key())
              : Tls.Settings.read(context.cluster(), user.certificate(), user.key());
      tls = renewed(tls, settings);
    }
    return new Identity(headers, tls, credential.expiry());
  }

  private Identity attempt(Reading reading) {
    context = loader.reload(context);
    try {
      return reading.of(context.user());
    } catch (FileSystemException e) {
      throw new CredentialException(String.valueOf(e.getFile()), "it cannot be read");
    } catch (IOException e) {
      throw new CredentialException("credentials", String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CredentialException("credentials", "kube-skim is stopping");
    }
  }

  private Credential credential(@Nullable Login login, Cluster cluster)
      throws IOException, InterruptedException {
    if (login instanceof ExecConfig exec) {
      return new ExecPlugin(exec, ExecPlugin.TIMEOUT)
          .run(cluster, Tls.Settings.read(cluster.authority()));
    } else if (login instanceof OidcConfig provider) {
      return oidc.credential(provider);
    } else if (login instanceof Login.Token token) {
      return new Credential(Credential.bearer(token, read(token)), null, null, null);
    } else if (login instanceof Login.Basic basic) {
      String header = HttpClientUtils.basicCredentials(basic.username(), basic.password());
      return new Credential(header, null, null, null);
    }
    return Credential.NONE;
  }

  private static String read(Login.Token token) throws IOException {
    boolean readable = token.file() != null && Files.isReadable(token.file());
    String inFile = readable ? Files.readString(token.file()).strip() : "";
    if (inFile.isEmpty() && token.token().isEmpty()) {
      throw new CredentialException(token, "it is empty, or cannot be read");
    }
    return inFile.isEmpty() ? token.token() : inFile;
  }
}
