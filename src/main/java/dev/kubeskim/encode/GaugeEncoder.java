package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Quantity;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Column;
import dev.kubeskim.request.Gauge;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.StringJoiner;

/** One gauge in Prometheus's text format, with a series for each object or group. */
record GaugeEncoder(Gauge gauge, List<Column> labels, boolean counts) implements Encoder {
  private static final int MAX_SERIES = 50_000;

  /** Up to here a double has every whole number. */
  private static final double EXACT = 1L << 53;

  @Override
  public byte[] head(ListMeta meta) {
    String help =
        counts
            ? "The number of objects that match."
            : "The value of " + escape(gauge.value().toString()) + " in each object.";
    return ("# HELP " + gauge.name() + " " + help + "\n# TYPE " + gauge.name() + " gauge\n")
        .getBytes(UTF_8);
  }

  @Override
  public byte[] item(byte[] object) {
    JsonValue root = JsonValue.of(object);
    StringJoiner pairs = new StringJoiner(",", "{", "}").setEmptyValue("");
    for (Column label : labels) {
      String text = escape(label.path().cell(root).text()).replace("\"", "\\\"");
      pairs.add(label.key() + "=\"" + text + "\"");
      RowEncoder.checkLength(pairs.length(), object);
    }
    return (gauge.name() + pairs + " " + text(number(gauge.value().first(root))) + "\n")
        .getBytes(UTF_8);
  }

  @Override
  public List<?> recipe() {
    return List.of(this);
  }

  private static String escape(String text) {
    return text.replace("\\", "\\\\").replace("\n", "\\n");
  }

  /** What stands for no number is NaN, since to leave it out would hide the object. */
  private static double number(JsonValue value) {
    BigDecimal amount = Quantity.of(value);
    if (amount != null) {
      return amount.doubleValue();
    }
    Instant time = value.time();
    if (time != null) {
      return time.getEpochSecond() + time.getNano() / 1e9;
    }
    return switch (value.text()) {
      case "true", "True" -> 1;
      case "false", "False", "Unknown" -> 0;
      default -> Double.NaN;
    };
  }

  private static String text(double number) {
    if (Double.isInfinite(number)) {
      return number > 0 ? "+Inf" : "-Inf";
    }
    return Math.abs(number) < EXACT && number == Math.rint(number)
        ? Long.toString((long) number)
        : Double.toString(number);
  }

  @Override
  public byte[] separator() {
    return NOTHING;
  }

  @Override
  public byte[] tail() {
    return NOTHING;
  }

  @Override
  public void checkCount(long items) {
    if (items > MAX_SERIES) {
      throw StatusException.badParameter(
          "format", "over the limit of " + MAX_SERIES + " series; select fewer objects");
    }
  }

  @Override
  public int effort() {
    return 16 + 8 * labels.size();
  }
}
