package io.combwise.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.combwise.bindings.Json;
import io.combwise.bindings.JsonValue;
import io.combwise.bindings.NativeHook;
import java.util.function.Supplier;

/** Answers JMX with the native hook's status. */
final class HookStatus implements HookMXBean {
  private final Supplier<String> whyNotRunning;

  HookStatus(Supplier<String> whyNotRunning) {
    this.whyNotRunning = whyNotRunning;
  }

  @Override
  public long getBacklog() {
    return figure("backlog");
  }

  @Override
  public long getLagSeconds() {
    return figure("lag_seconds");
  }

  @Override
  public long getWaiting() {
    return figure("waiting");
  }

  @Override
  public long getRefused() {
    return figure("refused");
  }

  @Override
  public long getPublished() {
    return figure("published");
  }

  @Override
  public long getLostLineage() {
    return figure("lost_lineage");
  }

  @Override
  public long getUnverified() {
    return figure("unverified");
  }

  @Override
  public long getLogBytes() {
    return figure("log_bytes");
  }

  @Override
  public String getTrouble() {
    return status().get("trouble").text();
  }

  private long figure(String name) {
    JsonValue figure = status().get(name);
    return figure.isNull() ? -1 : figure.number();
  }

  private JsonValue status() {
    String trouble = whyNotRunning.get();
    if (trouble == null) {
      try {
        return JsonValue.parse(new String(NativeHook.status(), UTF_8));
      } catch (RuntimeException e) {
        trouble = e.getMessage();
      }
    }
    return JsonValue.parse(new Json().put("trouble", trouble).toString());
  }
}
