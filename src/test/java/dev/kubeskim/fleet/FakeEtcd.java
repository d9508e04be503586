package dev.kubeskim.fleet;

import dev.kubeskim.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Widgets and Leases, whose writes draw on one revision. */
final class FakeEtcd {
  long revision = 100;

  /** The version of each widget. */
  final Map<String, Long> widgets = new TreeMap<>();

  final Map<String, Lease> leases = new TreeMap<>();
  long requests;
  boolean refusesAll;

  /** What one replica gets. Each Lease passes through its JSON. */
  Leases client(BooleanSupplier isReachable) {
    return new Leases() {
      @Override
      public List<Lease> list() throws IOException {
        request();
        return List.copyOf(leases.values());
      }

      @Override
      public void write(Lease lease) throws IOException {
        request();
        Lease held = leases.get(lease.name());
        if (!lease.resourceVersion().equals(held == null ? "" : held.resourceVersion())) {
          throw new IOException("409");
        }
        Lease stored =
            new Lease(
                lease.name(),
                Long.toString(++revision),
                lease.holder(),
                lease.renewTime(),
                lease.duration(),
                lease.stances(),
                lease.checkpoints(),
                lease.hazards(),
                lease.refused());
        leases.put(lease.name(), Lease.of(Json.parse(Json.encode(stored.toJson("fleet")))));
      }

      @Override
      public void deleteIfUnchanged(Lease lease) throws IOException {
        request();
        revision += leases.remove(lease.name(), lease) ? 1 : 0;
      }

      @Override
      public void delete(String name) throws IOException {
        request();
        revision += leases.remove(name) == null ? 0 : 1;
      }

      private void request() throws IOException {
        requests++;
        if (refusesAll || !isReachable.getAsBoolean()) {
          throw new IOException("cannot list Leases: 503");
        }
      }
    };
  }
}
