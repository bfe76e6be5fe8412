package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeLibraryTest {
  private static final List<String> ALL_LOADED = Collections.nCopies(6, "loaded");
  private static final String FILE_NAME = System.mapLibraryName("combwise");

  @TempDir Path folder;

  @Test
  void everyClassLoaderGetsTheLibraryAndNoFileIsLeft() throws Exception {
    assertEquals(ALL_LOADED, probe(Collections.emptyList(), "-Djava.io.tmpdir=" + folder));
    assertArrayEquals(new String[0], folder.toFile().list());
  }

  @Test
  void anInstalledLibraryServesSeveralClassLoaders() throws Exception {
    Path installed = folder.resolve(FILE_NAME);
    String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    try (InputStream library =
        NativeLibrary.class.getResourceAsStream(platform + "/" + FILE_NAME)) {
      Files.copy(library, installed);
    }
    assertEquals(ALL_LOADED, probe(Collections.emptyList(), "-Dcombwise.library=" + installed));
  }

  @Test
  void aNoexecTemporaryDirectoryIsPassedOver() throws Exception {
    Path noexec = Files.createDirectory(folder.resolve("noexec"));
    String mount = "mount -t tmpfs -o noexec none \"$0\" && exec \"$@\"";
    List<String> inNamespace =
        Arrays.asList("unshare", "-rm", "sh", "-c", mount, noexec.toString());
    assumeTrue(canRun(inNamespace), "Skipped: this user cannot mount a file system in a namespace");

    String temporary = "-Djava.io.tmpdir=" + noexec;
    assertEquals(ALL_LOADED, probe(inNamespace, temporary));
    assertAllContain(
        probe(inNamespace, temporary, "-Duser.dir=" + noexec),
        noexec.toString(),
        "-Dcombwise.tmpdir",
        "Cause: java.lang.UnsatisfiedLinkError");
    assertEquals(
        ALL_LOADED,
        probe(inNamespace, temporary, "-Duser.dir=" + noexec, "-Dcombwise.tmpdir=" + folder));
  }

  @Test
  void aFailureKeepsItsCauseOnEveryCall() throws Exception {
    Path missing = folder.resolve("missing.so");
    assertAllContain(
        probe(Collections.emptyList(), "-Dcombwise.library=" + missing),
        missing.toString(),
        "Cause: java.lang.UnsatisfiedLinkError");
  }

  @Test
  void aLibraryOfAnotherInterfaceIsRefused() {
    NativeLibrary.require();
    String message =
        assertThrows(CombwiseException.class, () -> NativeLibrary.checkAbi(-5)).getMessage();
    assertTrue(message.contains("needs native interface -5"), message);
  }

  private static void assertAllContain(List<String> lines, String... parts) {
    assertEquals(ALL_LOADED.size(), lines.size(), lines::toString);
    lines.forEach(line -> assertTrue(Arrays.stream(parts).allMatch(line::contains), line));
  }

  private static boolean canRun(List<String> wrapper) throws InterruptedException {
    List<String> command = new ArrayList<>(wrapper);
    command.add("true");
    try {
      return new ProcessBuilder(command).start().waitFor() == 0;
    } catch (IOException e) {
      return false;
    }
  }

  private List<String> probe(List<String> wrapper, String... options) throws IOException {
    List<String> command = new ArrayList<>(wrapper);
    command.add(Paths.get(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(Arrays.asList(options));
    command.addAll(
        Arrays.asList("-cp", System.getProperty("java.class.path"), LoaderProbe.class.getName()));
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (BufferedReader output =
        new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
      return output.lines().collect(Collectors.toList());
    }
  }
}
