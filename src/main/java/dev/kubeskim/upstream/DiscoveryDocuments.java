package dev.kubeskim.upstream;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ApiResource;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads resources out of discovery's two forms. A name that is unfit for a URL is passed over. */
final class DiscoveryDocuments {
  private static final Pattern WORD = Pattern.compile("[a-z0-9][a-z0-9-]{0,62}");
  private static final Pattern GROUP = Pattern.compile("|[a-z0-9][a-z0-9.-]{0,252}");

  private DiscoveryDocuments() {}

  /** From one of the versions in an {@code APIGroupDiscovery}. */
  static Stream<ApiResource> ofAggregated(String group, JsonValue version) {
    return version.get("resources").elements().stream()
        .map(
            resource ->
                new ApiResource(
                    group,
                    version.get("version").text(),
                    resource.get("resource").text(),
                    resource.get("singularResource").text(),
                    resource.get("responseKind").get("kind").text(),
                    resource.get("shortNames").texts(),
                    resource.get("scope").text().equals("Namespaced"),
                    isWatchable(resource)))
        .filter(DiscoveryDocuments::isWellNamed);
  }

  /** From an {@code APIResourceList}, less its subresources. */
  static Stream<ApiResource> ofList(String group, String version, JsonValue list) {
    return list.get("resources").elements().stream()
        .map(
            resource ->
                new ApiResource(
                    group,
                    version,
                    resource.get("name").text(),
                    resource.get("singularName").text(),
                    resource.get("kind").text(),
                    resource.get("shortNames").texts(),
                    resource.get("namespaced").isTrue(),
                    isWatchable(resource)))
        .filter(DiscoveryDocuments::isWellNamed);
  }

  /** The versions of an {@code APIGroup}, the preferred one first. */
  static List<String> versionsOf(JsonValue group) {
    return Stream.concat(
            Stream.of(group.get("preferredVersion")), group.get("versions").elements().stream())
        .map(version -> version.get("version").text())
        .filter(version -> isWellNamed(group.get("name").text(), version))
        .distinct()
        .toList();
  }

  static boolean isWatchable(JsonValue resource) {
    return resource.get("verbs").texts().containsAll(List.of("list", "watch"));
  }

  private static boolean isWellNamed(ApiResource resource) {
    return WORD.matcher(resource.plural()).matches()
        && isWellNamed(resource.group(), resource.version());
  }

  private static boolean isWellNamed(String group, String version) {
    return GROUP.matcher(group).matches() && WORD.matcher(version).matches();
  }
}
