package io.combwise.bindings;

import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;

/** What the native calls of one scan have in common: the {@code Request} of scans.rs. */
public final class ScanRequest implements Serializable {
  private static final long serialVersionUID = 1L;

  private final TreeMap<String, String> options;
  private final JobAccess access;

  /**
   * @param options the user's, under the names of the command line
   * @param access null to read as the command line does, by this host's configuration
   */
  public ScanRequest(Map<String, String> options, JobAccess access) {
    this.options = new TreeMap<>(options);
    this.access = access;
  }

  Json json() {
    NativeLibrary.require();
    Json json = new Json().map("options", options);
    return access == null ? json : json.object("access", access::write);
  }
}
