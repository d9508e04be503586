package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.KeyToPath;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeProjection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A Pod as the apiserver stored it. The control plane has no kubelet, so this runs the Pod's
 * kube-skim container itself, with that Pod's environment, volumes and token.
 */
public record AdmittedPod(ControlPlane cluster, Pod pod) {
  public static final String CREDENTIALS = "/var/run/secrets/kubernetes.io/serviceaccount";

  /** The node that every Pod is taken to run on. */
  public static final String NODE = "node-1";

  /** Creates a workload's Pod. Pod Security refuses Pods; about a Deployment it only warns. */
  public static AdmittedPod admit(ControlPlane cluster, JsonNode workload) {
    String namespace = workload.at("/metadata/namespace").asText();
    cluster
        .resource("v1", "Pod", "pods")
        .create(namespace, Json.name(workload), workload.at("/spec/template"));
    return get(cluster, namespace, Json.name(workload));
  }

  public static AdmittedPod get(ControlPlane cluster, String namespace, String name) {
    JsonNode pod = read(cluster, namespace, "pods", name);
    return new AdmittedPod(cluster, new ObjectMapper().convertValue(pod, Pod.class));
  }

  public Container container() {
    return Stream.of(pod.getSpec().getInitContainers(), pod.getSpec().getContainers())
        .flatMap(List::stream)
        .filter(container -> container.getName().equals("kube-skim"))
        .findFirst()
        .orElseThrow();
  }

  public int port(String name) {
    return container().getPorts().stream()
        .filter(port -> port.getName().equals(name))
        .mapToInt(ContainerPort::getContainerPort)
        .findFirst()
        .orElseThrow();
  }

  /** The kubelet names the pod's address as the Host, which the API port may refuse. */
  public void assertProbesPass(Skim skim) {
    Http kubelet = skim.management().withHeader("Host", "192.0.2.7:9000");
    Container container = container();
    Stream.of(
            container.getStartupProbe(),
            container.getReadinessProbe(),
            container.getLivenessProbe())
        .forEach(probe -> kubelet.get(probe.getHttpGet().getPath()).ok());
  }

  public Skim start() throws IOException {
    return onLoopback().start();
  }

  /** On the ports that the testbed chooses. */
  public Skim.Builder onLoopback() throws IOException {
    return launcher(AdmittedPod::toLoopback);
  }

  /**
   * As {@link #onLoopback}, and with a process in the place of the Service that it is chained to.
   */
  public Skim.Builder chainedTo(String serviceHost, Skim upstream) throws IOException {
    assertThat(files("kube-skim-settings").get("service.yaml"))
        .contains("://" + serviceHost + "\n");
    return launcher(
        text -> toLoopback(text).replace(serviceHost, "127.0.0.1:" + upstream.api().port()));
  }

  private static String toLoopback(String settings) {
    return settings
        .replace("0.0.0.0", "127.0.0.1")
        .replaceAll("quarkus\\.(http|management)\\.port(=|: )\\d+", "")
        .replaceAll("(ssl-port(=|: ))\\d+", "$1\\${quarkus.http.port}");
  }

  /** Lays the volumes out under a scratch root, and points every setting's paths there. */
  public Skim.Builder launcher(UnaryOperator<String> edit) throws IOException {
    Path root = Scratch.folder("pod");
    UnaryOperator<String> adapt =
        text -> edit.apply(text).replaceAll("(^|[=,]|: )/", "$1" + root + "/");
    for (VolumeMount mount : container().getVolumeMounts()) {
      Path folder = Files.createDirectories(Path.of(root + mount.getMountPath()));
      for (var file : files(mount.getName()).entrySet()) {
        boolean settings = file.getKey().matches(".*\\.(properties|yaml)");
        Files.writeString(
            folder.resolve(file.getKey()),
            settings ? adapt.apply(file.getValue()) : file.getValue());
      }
    }
    Skim.Builder launcher =
        Skim.offline()
            .env("KUBECONFIG", null)
            .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
            .env("KUBERNETES_SERVICE_PORT", cluster.port())
            .env("KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN", root + CREDENTIALS + "/token")
            .env("KUBERNETES_CERTS_CA_FILE", root + CREDENTIALS + "/ca.crt");
    for (EnvVar variable : container().getEnv()) {
      launcher.env(variable.getName(), adapt.apply(valueOf(variable)));
    }
    return launcher;
  }

  private static String valueOf(EnvVar variable) {
    if (variable.getValueFrom() == null) {
      return variable.getValue();
    }
    assertThat(variable.getValueFrom().getFieldRef().getFieldPath()).isEqualTo("spec.nodeName");
    return NODE;
  }

  /** A volume's files, by name. */
  public Map<String, String> files(String volumeName) {
    Volume volume =
        pod.getSpec().getVolumes().stream()
            .filter(candidate -> candidate.getName().equals(volumeName))
            .findFirst()
            .orElseThrow();
    if (volume.getConfigMap() != null) {
      return data("configmaps", volume.getConfigMap().getName(), List.of());
    }
    if (volume.getSecret() != null) {
      return data("secrets", volume.getSecret().getSecretName(), List.of());
    }
    Map<String, String> files = new HashMap<>();
    if (volume.getProjected() != null) {
      volume.getProjected().getSources().forEach(source -> files.putAll(files(source)));
    }
    return files;
  }

  private Map<String, String> files(VolumeProjection source) {
    if (source.getConfigMap() != null) {
      return data("configmaps", source.getConfigMap().getName(), source.getConfigMap().getItems());
    }
    if (source.getSecret() != null) {
      return data("secrets", source.getSecret().getName(), source.getSecret().getItems());
    }
    if (source.getServiceAccountToken() != null) {
      Account account = new Account(cluster, namespace(), pod.getSpec().getServiceAccountName());
      return Map.of(source.getServiceAccountToken().getPath(), account.token());
    }
    return Map.of();
  }

  /** All keys if there are no {@code items}. */
  private Map<String, String> data(String plural, String name, List<KeyToPath> items) {
    JsonNode data = read(cluster, namespace(), plural, name).get("data");
    Map<String, String> files = new HashMap<>();
    if (items.isEmpty()) {
      data.forEachEntry((key, value) -> files.put(key, value.asText()));
    }
    items.forEach(item -> files.put(item.getPath(), data.required(item.getKey()).asText()));
    if (plural.equals("secrets")) {
      files.replaceAll((file, value) -> new String(Base64.getDecoder().decode(value), UTF_8));
    }
    return files;
  }

  private String namespace() {
    return pod.getMetadata().getNamespace();
  }

  private static JsonNode read(ControlPlane cluster, String namespace, String plural, String name) {
    return cluster
        .admin()
        .get("/api/v1/namespaces/" + namespace + "/" + plural + "/" + name)
        .ok()
        .json();
  }
}
