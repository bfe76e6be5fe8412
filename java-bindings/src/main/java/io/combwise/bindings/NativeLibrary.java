package io.combwise.bindings;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.StringJoiner;

/** Loads the native library on first use, once for each class loader. */
final class NativeLibrary {
  /** Changes whenever a native signature or the layout of {@link Batch} does. */
  private static final int ABI = 4;

  private static final String LIBRARY_PROPERTY = "combwise.library";
  private static final String DIRECTORY_PROPERTY = "combwise.tmpdir";
  private static final String FILE_NAME = System.mapLibraryName("combwise");

  private static volatile boolean loaded;
  private static CombwiseException failure;

  private NativeLibrary() {}

  /**
   * Returns once the library is loaded. This is no static initialiser, because after one has failed
   * the JVM reports only a missing class, and the cause is lost.
   */
  static void require() {
    if (!loaded) {
      loadOnce();
    }
  }

  private static synchronized void loadOnce() {
    if (!loaded && failure == null) {
      try {
        load();
        checkAbi(ABI);
        loaded = true;
      } catch (CombwiseException e) {
        failure = e;
      }
    }
    if (failure != null) {
      throw new CombwiseException(failure.getMessage(), failure.getCause());
    }
  }

  private static void load() {
    StringJoiner attempts = new StringJoiner("; ");
    Throwable firstCause = null;
    String installed = System.getProperty(LIBRARY_PROPERTY);
    if (installed != null) {
      try {
        System.load(Paths.get(installed).toAbsolutePath().toString());
        return;
      } catch (UnsatisfiedLinkError e) {
        // Another class loader may own this file, so a copy can still load.
        attempts.add(e.toString());
        firstCause = e;
      }
    }
    for (String directory : directories()) {
      try (InputStream library = open(installed)) {
        loadCopy(library, Paths.get(directory).toAbsolutePath());
        return;
      } catch (IOException | UnsatisfiedLinkError e) {
        attempts.add("in " + directory + ": " + e);
        firstCause = firstCause == null ? e : firstCause;
      }
    }
    throw new CombwiseException(
        String.format(
            "Combwise cannot load its native library (%s). Set -D%s to a writable directory that"
                + " is not mounted noexec, or -D%s to a copy of %s built for this machine.",
            attempts, DIRECTORY_PROPERTY, LIBRARY_PROPERTY, FILE_NAME),
        firstCause);
  }

  private static Set<String> directories() {
    Set<String> directories = new LinkedHashSet<>();
    for (String property : new String[] {DIRECTORY_PROPERTY, "java.io.tmpdir", "user.dir"}) {
      directories.add(System.getProperty(property));
    }
    directories.remove(null);
    return directories;
  }

  private static InputStream open(String installed) throws IOException {
    if (installed != null) {
      return Files.newInputStream(Paths.get(installed));
    }
    String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    URL resource = NativeLibrary.class.getResource(platform + "/" + FILE_NAME);
    if (resource == null) {
      throw new FileNotFoundException("the jar has no library for " + platform);
    }
    // A cached jar is shared by all class loaders, and closing any of them would close it.
    URLConnection connection = resource.openConnection();
    connection.setUseCaches(false);
    return connection.getInputStream();
  }

  /** The JVM gives a file to one class loader only, so each needs a copy under a new name. */
  private static void loadCopy(InputStream library, Path parent) throws IOException {
    // Only its owner can enter a temporary directory, so nobody else can swap the file.
    Path directory = Files.createTempDirectory(parent, "combwise-");
    Path copy = directory.resolve(FILE_NAME);
    try {
      Files.copy(library, copy);
      System.load(copy.toString());
    } finally {
      // A file system that keeps open files, such as NFS, may refuse: that is no reason to fail.
      copy.toFile().delete();
      directory.toFile().delete();
    }
  }

  static void checkAbi(int expected) {
    int found;
    try {
      found = abi();
    } catch (UnsatisfiedLinkError e) {
      throw new CombwiseException("-D" + LIBRARY_PROPERTY + " does not name a Combwise library", e);
    }
    if (found != expected) {
      throw new CombwiseException(
          String.format(
              "The Combwise jar needs native interface %d, but its library has %d."
                  + " Take both from one release.",
              expected, found));
    }
  }

  private static native int abi();
}
