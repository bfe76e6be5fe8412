package io.combwise.spark;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.ScanTable;
import io.combwise.bindings.Scans;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;

/** Writes a table's summary where {@code combwise joins --warehouse} finds it under its name. */
final class SummaryFile {
  private static final int BUFFER_BYTES = 1 << 16;

  private SummaryFile() {}

  static void save(Inputs inputs, ScanTable table, byte[][] columns) {
    List<String> names = table.columns.stream().map(it -> it.name).collect(Collectors.toList());
    String relative = String.join(".db/", table.sqlName) + ".cws";
    Path file = new Path(inputs.qualified(inputs.save), new Path(null, null, "./" + relative));
    try {
      FileSystem files = file.getFileSystem(inputs.hadoop);
      // The local one would put a checksum file beside each.
      files = files instanceof LocalFileSystem ? ((LocalFileSystem) files).getRaw() : files;
      replace(files, file, Scans.assemble(names, columns));
    } catch (IOException e) {
      throw new CombwiseException(file + " cannot be written: " + e.getMessage(), e);
    }
  }

  /** It holds real values, so only its owner may read it. A failed write keeps the old file. */
  private static void replace(FileSystem files, Path file, byte[] content) throws IOException {
    Path hidden = new Path(file.getParent(), "." + UUID.randomUUID());
    FsPermission ownerOnly = new FsPermission((short) 0600);
    short copies = files.getDefaultReplication(hidden);
    long block = files.getDefaultBlockSize(hidden);
    try (OutputStream out =
        files.create(hidden, ownerOnly, false, BUFFER_BYTES, copies, block, null)) {
      out.write(content);
    } catch (IOException e) {
      files.delete(hidden, false);
      throw e;
    }
    files.delete(file, false);
    if (!files.rename(hidden, file)) {
      throw new IOException("it is still named " + hidden);
    }
  }
}
