package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Indents the compact JSON written to it, in whatever pieces it comes. */
public final class Indenter extends FilterOutputStream {
  /** Deeper levels are indented no further, which bounds the growth of the output. */
  private static final int MAX_INDENT = 32;

  private static final byte[] NEW_LINE = ("\n" + "  ".repeat(MAX_INDENT)).getBytes(UTF_8);

  private int depth;
  private boolean inString;
  private boolean escaped;
  private boolean justOpened;

  public Indenter(OutputStream out) {
    super(new BufferedOutputStream(out));
  }

  @Override
  public void write(int b) throws IOException {
    if (inString) {
      inString = escaped || b != '"';
      escaped = !escaped && b == '\\';
      out.write(b);
      return;
    }
    boolean closes = b == '}' || b == ']';
    depth -= closes ? 1 : 0;
    if (closes != justOpened) {
      newLine();
    }
    out.write(b);
    inString = b == '"';
    justOpened = b == '{' || b == '[';
    if (justOpened) {
      depth++;
    } else if (b == ',') {
      newLine();
    } else if (b == ':') {
      out.write(' ');
    }
  }

  private void newLine() throws IOException {
    out.write(NEW_LINE, 0, 1 + 2 * Math.min(depth, MAX_INDENT));
  }
}
