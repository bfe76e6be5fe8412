package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Asks Linux which addresses a process listens on. It connects to none of them. */
final class Sockets {
  /** 127.0.0.1, the same within IPv6, and ::1, as /proc spells them. */
  private static final String LOOPBACK = "(0100007F|0{16}FFFF00000100007F|0{24}01000000):.*";

  private static final String LISTENING = "0A";

  private Sockets() {}

  static void assertLoopbackOnly(EngineProcess engine) throws Exception {
    Path process = Paths.get("/proc", engine.pid());
    assumeTrue(Files.exists(process), "Skipped: this system has no /proc");
    Set<String> open = new HashSet<>();
    try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(process.resolve("fd"))) {
      for (Path descriptor : descriptors) {
        try {
          open.add(Files.readSymbolicLink(descriptor).toString());
        } catch (NoSuchFileException e) {
          // Closed since it was listed.
        }
      }
    }
    List<String> addresses = new ArrayList<>();
    try (DirectoryStream<Path> tables = Files.newDirectoryStream(process.resolve("net"), "tcp*")) {
      for (Path table : tables) {
        for (String line : Files.readAllLines(table)) {
          String[] fields = line.trim().split(" +");
          if (fields[3].equals(LISTENING) && open.contains("socket:[" + fields[9] + "]")) {
            addresses.add(fields[1]);
          }
        }
      }
    }
    assertFalse(addresses.isEmpty(), "the metastore's own port was not found");
    addresses.forEach(address -> assertTrue(address.matches(LOOPBACK), address));
  }
}
