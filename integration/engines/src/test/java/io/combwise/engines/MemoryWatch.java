package io.combwise.engines;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Polls Linux for the peak resident memory of the processes that this JVM starts from now on, and
 * of their children. {@code time} would give only the largest of them.
 */
final class MemoryWatch implements AutoCloseable {
  private static final Path SELF = Paths.get("/proc/self");

  private final List<Path> earlier = children(SELF);
  private final Map<String, Long> peakKib = new ConcurrentHashMap<>();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

  MemoryWatch() {
    timer.scheduleWithFixedDelay(() -> watch(SELF), 0, 50, TimeUnit.MILLISECONDS);
  }

  String peak(String program) {
    return peakKib.containsKey(program) ? peakKib.get(program) / 1024 + " MiB" : "unknown";
  }

  private void watch(Path parent) {
    for (Path process : children(parent)) {
      if (!earlier.contains(process)) {
        String program = String.join("", lines(process.resolve("comm")));
        for (String line : lines(process.resolve("status"))) {
          if (line.startsWith("VmHWM:")) {
            peakKib.put(program, Long.parseLong(line.replaceAll("\\D", "")));
          }
        }
        watch(process);
      }
    }
  }

  private static List<Path> children(Path parent) {
    List<Path> children = new ArrayList<>();
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(parent.resolve("task"))) {
      for (Path thread : threads) {
        for (String line : lines(thread.resolve("children"))) {
          for (String pid : line.trim().split(" ")) {
            children.add(SELF.resolveSibling(pid));
          }
        }
      }
    } catch (IOException e) {
      // It has ended.
    }
    return children;
  }

  private static List<String> lines(Path file) {
    try {
      return Files.readAllLines(file);
    } catch (IOException e) {
      return new ArrayList<>();
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
