package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.Callable;

/**
 * Run in a new JVM: uses the library twice in each of three class loaders, and prints what came.
 */
public final class LoaderProbe implements Callable<String> {
  public static void main(String[] arguments) throws Exception {
    URL[] path = {locate(NativeLibrary.class), locate(LoaderProbe.class)};
    for (int count = 0; count < 3; count++) {
      try (URLClassLoader loader = new URLClassLoader(path, null)) {
        Callable<?> probe =
            (Callable<?>)
                loader.loadClass(LoaderProbe.class.getName()).getConstructor().newInstance();
        System.out.println(probe.call());
        System.out.println(probe.call());
      }
    }
  }

  private static URL locate(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }

  @Override
  public String call() {
    try {
      new SummaryBuffer("int".getBytes(UTF_8), 1 << 20).toBytes();
      return "loaded";
    } catch (CombwiseException e) {
      return e.getMessage() + " Cause: " + e.getCause();
    }
  }
}
