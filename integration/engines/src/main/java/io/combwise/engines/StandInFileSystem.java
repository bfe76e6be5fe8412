package io.combwise.engines;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/** Answers for any scheme from a local directory, which is enough to create tables there. */
public final class StandInFileSystem extends RawLocalFileSystem {
  private URI root;

  @Override
  public void initialize(URI uri, Configuration conf) throws IOException {
    super.initialize(uri, conf);
    root = URI.create(uri.getScheme() + "://" + uri.getRawAuthority());
  }

  @Override
  public URI getUri() {
    // The superclass asks while it is being constructed.
    return root == null ? super.getUri() : root;
  }

  @Override
  protected void checkPath(Path path) {
    // The inherited check looks the host up.
  }

  @Override
  public File pathToFile(Path path) {
    return new File(System.getProperty("java.io.tmpdir"), "stand-in" + path.toUri().getPath());
  }
}
