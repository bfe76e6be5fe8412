package io.combwise.engines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.concurrent.CompletableFuture;

/** Stands between one hook and Atlas: keeps every byte that the hook sends, and can hold it up. */
final class Gate implements AutoCloseable {
  private final ServerSocket entrance = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ByteArrayOutputStream sent = new ByteArrayOutputStream();
  private volatile CompletableFuture<?> opened = CompletableFuture.completedFuture(null);

  private interface Work {
    void run() throws IOException;
  }

  Gate(String atlasAddress) throws IOException {
    URI atlas = URI.create(atlasAddress);
    inBackground(
        () -> {
          while (true) {
            Socket hook = entrance.accept();
            Socket server = new Socket(atlas.getHost(), atlas.getPort());
            inBackground(() -> carry(hook, server, true));
            inBackground(() -> carry(server, hook, false));
          }
        });
  }

  String address() {
    return "http://" + Ports.LOOPBACK + ":" + entrance.getLocalPort();
  }

  void hold() {
    opened = new CompletableFuture<>();
  }

  void release() {
    opened.complete(null);
  }

  String sent() {
    return new String(sent.toByteArray(), ISO_8859_1);
  }

  @Override
  public void close() throws IOException {
    entrance.close();
  }

  private void carry(Socket from, Socket to, boolean toAtlas) throws IOException {
    to.setTcpNoDelay(true);
    try (InputStream in = from.getInputStream();
        OutputStream out = to.getOutputStream()) {
      byte[] buffer = new byte[1 << 16];
      for (int read; (read = in.read(buffer)) > 0; ) {
        if (toAtlas) {
          sent.write(buffer, 0, read);
          opened.join();
        }
        out.write(buffer, 0, read);
      }
    }
  }

  private static void inBackground(Work work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException e) {
                // One side has closed.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }
}
