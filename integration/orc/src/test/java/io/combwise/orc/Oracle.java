package io.combwise.orc;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ListColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MapColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MultiValuedColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.StructColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.UnionColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.orc.TypeDescription;

/** What Java ORC reads from a file is what Combwise must print. */
final class Oracle {
  private final Tokens tokens = new Tokens();

  private Oracle() {}

  /** Compares every cell of the named columns, or of all, and returns the number of rows. */
  static long assertSameCells(Path file, String... columns) throws IOException {
    String[] options = {"--columns", String.join(",", columns)};
    try (Reader reader = JavaOrc.open(file);
        RecordReader records = reader.rows();
        Cat cat = columns.length == 0 ? new Cat(file) : new Cat(file, options)) {
      TypeDescription root = reader.getSchema();
      boolean isStruct = root.getCategory() == TypeDescription.Category.STRUCT;
      List<String> names = isStruct ? root.getFieldNames() : List.of("_col0");
      List<TypeDescription> types = isStruct ? root.getChildren() : List.of(root);
      int[] wanted =
          columns.length == 0
              ? IntStream.range(0, names.size()).toArray()
              : List.of(columns).stream().mapToInt(names::indexOf).toArray();
      VectorizedRowBatch batch = root.createRowBatch();
      while (records.nextBatch(batch)) {
        for (int row = 0; row < batch.size; row++) {
          Oracle oracle = new Oracle();
          oracle.fields(names, types, batch.cols, wanted, row);
          cat.expectRow(oracle.tokens);
        }
      }
      cat.expectEnd();
      return reader.getNumberOfRows();
    }
  }

  private void fields(
      List<String> names,
      List<TypeDescription> types,
      ColumnVector[] vectors,
      int[] wanted,
      int row) {
    tokens.object(
        () -> {
          for (int field : wanted) {
            tokens.add(names.get(field));
            value(types.get(field), vectors[field], row);
          }
        });
  }

  private void value(TypeDescription type, ColumnVector vector, int position) {
    int row = vector.isRepeating ? 0 : position;
    if (!vector.noNulls && vector.isNull[row]) {
      tokens.add(null);
    } else if (vector instanceof LongColumnVector longs) {
      switch (type.getCategory()) {
        case BOOLEAN -> tokens.add(Boolean.toString(longs.vector[row] != 0));
        case DATE -> tokens.date(LocalDate.ofEpochDay(longs.vector[row]));
        default -> tokens.add(Long.toString(longs.vector[row]));
      }
    } else if (vector instanceof DoubleColumnVector doubles) {
      if (type.getCategory() == TypeDescription.Category.FLOAT) {
        tokens.add((float) doubles.vector[row]);
      } else {
        tokens.add(doubles.vector[row]);
      }
    } else if (vector instanceof DecimalColumnVector decimals) {
      BigDecimal value = decimals.vector[row].getHiveDecimal().bigDecimalValue();
      tokens.add(value.setScale(type.getScale(), RoundingMode.HALF_UP).toPlainString());
    } else if (vector instanceof TimestampColumnVector times) {
      long second = Math.floorDiv(times.time[row], 1000);
      tokens.timestamp(LocalDateTime.ofEpochSecond(second, times.nanos[row], ZoneOffset.UTC), type);
    } else if (vector instanceof BytesColumnVector bytes) {
      byte[] data = bytes.length[row] == 0 ? new byte[0] : bytes.vector[row];
      int start = bytes.length[row] == 0 ? 0 : bytes.start[row];
      switch (type.getCategory()) {
        case STRING, CHAR, VARCHAR ->
            tokens.add(new String(data, start, bytes.length[row], StandardCharsets.UTF_8));
        default -> tokens.add(HexFormat.of().formatHex(data, start, start + bytes.length[row]));
      }
    } else {
      nested(type, vector, position);
    }
  }

  /** Java ORC marks some nested vectors as repeating though their children are not. */
  private void nested(TypeDescription type, ColumnVector vector, int row) {
    List<TypeDescription> children = type.getChildren();
    if (vector instanceof StructColumnVector struct) {
      int[] all = IntStream.range(0, children.size()).toArray();
      fields(type.getFieldNames(), children, struct.fields, all, row);
    } else if (vector instanceof UnionColumnVector union) {
      int tag = union.tags[row];
      tokens.union(tag, () -> value(children.get(tag), union.fields[tag], row));
    } else if (vector instanceof ListColumnVector list) {
      tokens.array(() -> entries(list, row).forEach(at -> value(children.get(0), list.child, at)));
    } else if (vector instanceof MapColumnVector map) {
      tokens.object(
          () -> {
            for (int at : entries(map, row).toArray()) {
              tokens.mapKey(() -> value(children.get(0), map.keys, at));
              value(children.get(1), map.values, at);
            }
          });
    }
  }

  private static IntStream entries(MultiValuedColumnVector vector, int row) {
    int start = (int) vector.offsets[row];
    return IntStream.range(start, start + (int) vector.lengths[row]);
  }
}
