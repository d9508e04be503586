package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.AuthInfo;
import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Context;
import dev.kubeskim.kubeconfig.ExecConfig;
import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.kubeconfig.Login;
import dev.kubeskim.kubeconfig.OidcConfig;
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
  private final Loader loader;
  private final OidcProvider oidc;
  private Context context;
  private @Nullable Tls tls;

  Authenticator(Loader loader, Context context, OidcProvider oidc) {
    this.loader = loader;
    this.context = context;
    this.oidc = oidc;
  }

  /** Blocks, or throws a {@link CredentialException}. */
  Identity fetch() {
    context = loader.reload(context);
    AuthInfo user = context.user();
    try {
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
        tls = tls != null && tls.settings().equals(settings) ? tls : new Tls(settings);
      }
      return new Identity(headers, tls, credential.expiry());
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
