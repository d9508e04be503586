package dev.kubeskim.kubeconfig;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where a user's credentials come from, other than a client certificate's files. */
public sealed interface Login permits Login.Token, Login.Basic, ExecConfig, OidcConfig {
  /** A bearer token. The file's content wins whenever it can be read. */
  record Token(String token, @Nullable Path file) implements Login {
    @Override
    public String toString() {
      return file == null ? "token" : "tokenFile " + file;
    }
  }

  /** HTTP's basic authentication. */
  record Basic(String username, String password) implements Login {
    @Override
    public String toString() {
      return "username";
    }
  }
}
