package io.combwise.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** One finished run of the {@code combwise} command, or of any other. */
final class Combwise {
  /** Where Cargo left {@code combwise} and {@code fake-atlas}. */
  static final Path BINARIES =
      EngineProcess.ROOT.resolve(System.getProperty("native.directory", "target/release"));

  final int status;
  final String output;
  final String errors;

  Combwise(ProcessBuilder command) throws IOException, InterruptedException {
    Path errorFile = Files.createTempFile("combwise-", ".err");
    try {
      Process process = command.redirectError(errorFile.toFile()).start();
      process.getOutputStream().close();
      output = text(process.getInputStream());
      status = process.waitFor();
      errors = new String(Files.readAllBytes(errorFile), UTF_8);
    } finally {
      Files.delete(errorFile);
    }
  }

  static String text(InputStream in) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    byte[] buffer = new byte[8192];
    for (int read; in != null && (read = in.read(buffer)) > 0; ) {
      all.write(buffer, 0, read);
    }
    return all.toString("UTF-8");
  }

  @Override
  public String toString() {
    return "exit status " + status + "\n" + output + errors;
  }
}
