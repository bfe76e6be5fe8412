package io.combwise.engines;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.TimeUnit;

/** Ports on loopback, the only interface that a launched server may listen on. */
public final class Ports {
  public static final String LOOPBACK = "127.0.0.1";

  private static final long START_SECONDS = 300;

  private Ports() {}

  public static int free() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
      return socket.getLocalPort();
    }
  }

  /** Waits until a server listens, for as long as the thread that starts it lives. */
  static void await(int port, Thread starter) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(START_SECONDS);
    while (true) {
      try {
        new Socket(LOOPBACK, port).close();
        return;
      } catch (IOException e) {
        if (!starter.isAlive() || System.nanoTime() > deadline) {
          throw new IOException("No server started on port " + port, e);
        }
        Thread.sleep(50);
      }
    }
  }
}
