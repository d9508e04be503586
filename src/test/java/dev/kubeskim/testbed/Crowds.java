package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The ways in which clients can ask for more than a heap of 64 MiB, or two cores, can give. */
public enum Crowds {
  UNFINISHED_HUGE_HEADERS,
  UNFINISHED_LONG_HEADERS,
  UNFINISHED_COUNTLESS_HEADERS,
  IDLE_AFTER_A_HUGE_HEADER,
  WATCHES,
  WATCHES_OF_THE_MOST_PATHS,
  REQUESTS_BEHIND_A_WATCH,
  UNREAD_REFUSALS,
  UNREAD_LISTS,
  UNREAD_PONGS,
  COSTLY_SORTS,
  HTTP2_WATCHES,
  HTTP2_UNREAD_LISTS,
  HTTP2_UNREAD_INITIAL_EVENTS,
  HTTP2_UNREAD_REFUSALS,
  HTTP2_UNENDED_REQUESTS,
  HTTP2_UNFINISHED_HEADERS;

  /**
   * Adds the clients to the crowd.
   *
   * @param list the path of a list of some hundreds of kilobytes or more
   */
  public void gather(Crowd crowd, String list) {
    String watch = list + "?watch=true&labelSelector=nothing";
    String tooLong = "/" + "x".repeat(40_000);
    switch (this) {
      case UNFINISHED_HUGE_HEADERS -> crowd.send(300, Crowd.head(list, header(200_000), "X-N"));
      case UNFINISHED_LONG_HEADERS -> crowd.send(1500, Crowd.head(list, header(30_000), "X-N"));
      case UNFINISHED_COUNTLESS_HEADERS ->
          crowd.send(40, Crowd.head(list, "a:\r\n".repeat(60_000) + "b:"));
      case IDLE_AFTER_A_HUGE_HEADER -> crowd.send(300, Crowd.get(list, header(200_000)));
      case WATCHES -> crowd.send(6000, Crowd.get(watch));
      case WATCHES_OF_THE_MOST_PATHS -> crowd.send(200, Crowd.get(watch + "&fields=" + paths()));
      case REQUESTS_BEHIND_A_WATCH ->
          crowd.send(4, Crowd.get(watch) + Crowd.get("/version").repeat(50_000));
      case UNREAD_REFUSALS -> crowd.send(4, Crowd.get("/missing").repeat(100_000));
      case UNREAD_LISTS -> crowd.send(900, Crowd.get(list));
      case UNREAD_PONGS -> {
        crowd.send(4, Crowd.webSocket(watch)).statuses();
        crowd.sendMore("\u0089\u0080mask".repeat(500_000).getBytes(ISO_8859_1));
      }
      case COSTLY_SORTS -> crowd.send(1200, Crowd.get(costlySort(list)));
      case HTTP2_WATCHES -> crowd.send(10, Frames.start().gets(2000, watch));
      case HTTP2_UNREAD_LISTS -> crowd.send(10, Frames.withNoWindow().gets(200, list));
      case HTTP2_UNREAD_INITIAL_EVENTS ->
          crowd.send(10, Frames.withNoWindow().gets(300, list + "?watch=true"));
      case HTTP2_UNREAD_REFUSALS -> crowd.send(4, Frames.withNoWindow().gets(20_000, "/missing"));
      case HTTP2_UNENDED_REQUESTS -> crowd.send(4, Frames.start().unendedGets(20_000, "/missing"));
      case HTTP2_UNFINISHED_HEADERS ->
          crowd.send(300, Frames.start().unfinishedHeaders(tooLong.repeat(5)));
    }
  }

  private static String header(int length) {
    return "X-Padding: " + "x".repeat(length);
  }

  /** By as many keys as a request may have, none of which breaks a tie. */
  public static String costlySort(String list) {
    String keys =
        IntStream.range(0, 128).mapToObj(i -> "spec.k" + i).collect(Collectors.joining(","));
    return list + "?limit=1&sortBy=" + keys;
  }

  /** As many paths as a request may have, each with as many steps. */
  public static String paths() {
    return IntStream.range(0, 128)
        .mapToObj(i -> "k" + i + ".a".repeat(31))
        .collect(Collectors.joining(","));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
