package dev.kubeskim.fleet;

import java.util.List;

/**
 * What this replica last saw of its fleet.
 *
 * @param replicas how many hold a Lease, itself included; zero until the Leases have been read
 * @param unsettled the resources whose watchers may still hold another shape
 * @param failure why the Leases cannot be read or written; empty if they can
 */
public record FleetStatus(int replicas, List<String> unsettled, String failure) {
  static final FleetStatus UNKNOWN = new FleetStatus(0, List.of(), "");
}
