package io.combwise.orc;

import java.util.TimeZone;
import java.util.concurrent.Callable;

/** Java ORC takes its time zone from the JVM's default. */
final class Zones {
  private Zones() {}

  static <T> T in(TimeZone zone, Callable<T> work) throws Exception {
    TimeZone original = TimeZone.getDefault();
    TimeZone.setDefault(zone);
    try {
      return work.call();
    } finally {
      TimeZone.setDefault(original);
    }
  }
}
