package io.combwise.orc;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;

/** Opens local files with Java ORC, without Hadoop's checksum files. */
final class JavaOrc {
  static final FileSystem FILES = localFiles();

  private JavaOrc() {}

  /** Reads dates and timestamps as Hive 4 does. */
  static Reader open(Path file) throws IOException {
    return open(FILES, hadoopPath(file));
  }

  static Reader open(FileSystem files, org.apache.hadoop.fs.Path file) throws IOException {
    return OrcFile.createReader(
        file,
        OrcFile.readerOptions(files.getConf())
            .filesystem(files)
            .useUTCTimestamp(true)
            .convertToProlepticGregorian(true));
  }

  static OrcFile.WriterOptions writerOptions(Configuration settings) {
    return OrcFile.writerOptions(settings).fileSystem(FILES).overwrite(true);
  }

  static org.apache.hadoop.fs.Path hadoopPath(Path file) {
    return new org.apache.hadoop.fs.Path(file.toUri());
  }

  private static FileSystem localFiles() {
    try {
      FileSystem files = new RawLocalFileSystem();
      files.initialize(URI.create("file:///"), new Configuration());
      return files;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
